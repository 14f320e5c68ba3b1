/*
 * Attaches to the target, whose threads go on starting others meanwhile. This stops none of them.
 */
#include <errno.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "sampling/sources/ptrace/tracing/seize.h"
#include "sampling/sources/ptrace/tracing/tracing.h"

#define FOLLOWING                                                                                 \
	(PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | \
	 PTRACE_O_TRACEEXEC)

/* pitop reads /proc at another moment, so later changes are found against this reading. */
static void add_running(struct tracing *tracing, struct task_id id, bool held)
{
	const struct tracee *sibling = tracees_any_of(tracing, id.pid);
	struct tracee *tracee =
		tracees_add(tracing, id, sibling ? sibling->process : tracees_new_process(id.pid));
	struct proc_stat stat = { 0 };

	tracee->process->held = held;
	capture_counts(id, tracee->counts_fd, &tracee->counts);
	tracee->charged = tracee->counts;
	tracee->watched_from = tracee->counts.cpu_time;
	if (tracee_read_stat(tracing, tracee, &stat) && stat.state == 'S') {
		tracee->asleep_since = clock_now();
		tracee->asleep_counts = tracee->counts;
	}
	if (!sibling && !held)
		mappings_read(tracing, tracee);
}

/*
 * Returns 0 or the errno. A thread that one of the tracees has started meanwhile is traced already,
 * and is adopted at its first stop. One that another thread has started takes a further round.
 */
static int seize_process(struct tracing *tracing, uint32_t pid, bool held)
{
	AUTO_VECTOR id_vector tids = { 0 };
	int refusal = ESRCH;
	bool traced = tracees_any_of(tracing, pid);

	for (size_t known = SIZE_MAX; known != tracing->tracees.count;) {
		known = tracing->tracees.count;
		tids.count = 0;
		file_list_numbers(&tids, "/proc/%u/task", pid);
		vector_for_each(tid, &tids) {
			if (tracees_include(*tid)) {
				traced = true;
			} else if (traced ? seize_unless_busy(*tid, FOLLOWING) :
					    !ptrace(PTRACE_SEIZE, *tid, 0, FOLLOWING)) {
				add_running(tracing, (struct task_id){ pid, *tid }, held);
				traced = true;
			} else if (errno != ESRCH) {
				refusal = errno;
			}
		}
	}
	return traced ? 0 : refusal;
}

/* pitop may itself be a descendant of the target, as it is of the shell that started it. */
static bool belongs_to_pitop(uint32_t pid)
{
	struct proc_stat stat;
	uint32_t pitop = getppid();

	return pid == pitop ||
	       (proc_read_stat("", (struct task_id){ pid, pid }, &stat) && stat.parent == pitop);
}

static void seize_descendants(struct tracing *tracing, const id_vector *named)
{
	AUTO_VECTOR id_vector family = { 0 };
	AUTO_MAP64 struct map64 seen = { 0 };
	size_t refused = 0;

	vector_append(&family, named->items, named->count);
	for (size_t next = family.count, known = SIZE_MAX; known != tracing->tracees.count;) {
		known = tracing->tracees.count;
		proc_add_descendants(&family, &seen);
		for (; next < family.count; next++) {
			uint32_t pid = family.items[next];

			refused += !belongs_to_pitop(pid) && seize_process(tracing, pid, false) &&
				   proc_is_alive(pid);
		}
	}
	if (!refused)
		return;
	AUTO_FREE char *text = text_format("%zu of the target's child processes may not be traced, "
					   "so they are not sampled",
					   refused);

	channel_put(&tracing->link->tasks, (struct event){ EVENT_NOTICE, .name = text });
}

struct attach_result attach_to_target(struct tracing *tracing, const struct target *target)
{
	vector_for_each(pid, &target->processes) {
		int code = seize_process(tracing, *pid, target->held);

		if (code)
			return (struct attach_result){ code, *pid };
	}
	if (!target->held && !id_vector_contains(&target->processes, getppid()))
		seize_descendants(tracing, &target->processes);
	return (struct attach_result){ 0 };
}
