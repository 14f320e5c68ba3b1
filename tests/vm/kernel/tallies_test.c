/* System calls and interrupts, summed in the kernel. */
#include <inttypes.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "vm/kernel/session.h"
#include "vm/kernel/workload.h"
#include "vm/support/guest.h"

TestSuite(tallies, .timeout = 600);

#define NAP (50 * NS_PER_MS)

static void call_and_nap(void)
{
	make_calls();
	for (int i = 0; i < 2; i++)
		syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = NAP }, NULL);
}

Test(tallies, count_and_time_the_calls_of_each_thread)
{
	struct device_session session = start_calls(THE_SYSTEM, PITOP_CALLS_SKIP_SELF);
	struct child child = child_hold(call_and_nap);
	uint64_t start = clock_now();

	make_calls();
	child_finish(&child);
	uint64_t elapsed = clock_now() - start;
	tally_vector tallies = take_tallies(&session);
	struct pitop_tally naps = sum_tallies(tallies, child.pid, SYS_nanosleep);

	assert_count(sum_tallies(tallies, child.pid, SYS_getppid).count, CALLS);
	assert_count(sum_tallies(tallies, getpid(), SYS_getppid).count, 0);
	assert_count(naps.count, 2);
	assert_count(naps.process, child.pid);
	cr_assert(naps.time >= 2 * NAP && naps.time < elapsed, "%llu ns", naps.time);
	assert_count(sum_tallies(take_tallies(&session), NO_ID, SYS_getppid).count, 0);

	assert_count(device_try(session.fd, PITOP_STOP, NULL), 0);
	child = child_hold(make_calls);
	child_finish(&child);
	assert_count(sum_tallies(take_tallies(&session), NO_ID, SYS_getppid).count, 0);
	end_session(&session);
}

#define UNKNOWN_CALL 10000

static void make_more_kinds_of_call_than_fit(void)
{
	run_on_cpu(0);
	for (int i = 0; i < PITOP_TALLIES_PER_CPU + 1000; i++)
		syscall(UNKNOWN_CALL + i);
}

Test(tallies, count_what_a_full_table_loses)
{
	struct child child = child_hold(make_more_kinds_of_call_than_fit);
	struct pitop_target target = one_process(PITOP_TARGET_PROCESSES, &child.pid);

	/* So that both sessions see the same calls. */
	for (uint64_t since = 0;;) {
		AUTO_FREE char *call = file_read_text("/proc/%d/syscall", child.pid);

		if (call && !strncmp(call, "0 ", 2))
			break;
		cr_assert(keep_waiting(&since), "the child does not wait in read()");
	}
	struct device_session session = start_calls(target, 0);
	struct device_session counter =
		start_counter(target, tracepoint_trigger("raw_syscalls/sys_enter"));
	uint64_t counted = 0;

	child_finish(&child);
	tally_vector tallies = take_tallies(&session);
	struct pitop_status status = status_of(&session);

	vector_for_each(row, &tallies)
		counted += row->count;
	assert_count(counted, status.kept);
	cr_assert_geq(status.lost, 1000);
	assert_count(status.kept + status.lost, reading_of(&counter).value);
	end_session(&session);
	end_session(&counter);
}

/* The sum over the CPUs of the line that begins with this label. */
static uint64_t count_in(const char *path, const char *label)
{
	AUTO_FREE char *text = file_read_text("%s", path);
	char *at = text ? strstr(text, label) : NULL;
	uint64_t sum = 0;

	cr_assert_not_null(at, "%s has no %s", path, label);
	at += strlen(label);
	for (int cpu = 0; cpu < CPUS; cpu++)
		sum += strtoull(at, &at, 10);
	return sum;
}

#define TIMER_SOFTIRQ 1
#define KEYBOARD_LINE 1

static const struct {
	const char *path, *label;
	uint32_t kind, number;
} lines[] = {
	{ "/proc/interrupts", " 1:", PITOP_HANDLER_DEVICE, KEYBOARD_LINE },
	{ "/proc/interrupts", "LOC:", PITOP_HANDLER_TIMER, 0 },
	{ "/proc/softirqs", " TIMER:", PITOP_HANDLER_SOFTIRQ, TIMER_SOFTIRQ },
};

struct counts {
	uint64_t of_line[ARRAY_SIZE(lines)];
};

static struct counts read_counts(void)
{
	struct counts counts;

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		counts.of_line[i] = count_in(lines[i].path, lines[i].label);
	return counts;
}

Test(tallies, count_interrupts_as_the_kernel_does)
{
	struct counts before = read_counts();
	uint64_t start = clock_now(), time = 0;
	struct device_session session = start_interrupts();
	struct counts first = read_counts();

	guest_send_key("a");
	burn_cpu(300 * NS_PER_MS);
	for (uint64_t since = 0; read_counts().of_line[0] < first.of_line[0] + 2;)
		cr_assert(keep_waiting(&since), "the key did not go down and up");
	struct counts last = read_counts();

	assert_count(device_try(session.fd, PITOP_STOP, NULL), 0);
	struct counts after = read_counts();
	tally_vector tallies = take_tallies(&session);

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		struct pitop_tally sum = sum_tallies(tallies, lines[i].kind, lines[i].number);
		uint64_t least = last.of_line[i] - first.of_line[i];
		uint64_t most = after.of_line[i] - before.of_line[i];

		/* The other CPU may have been in a handler at the start, and at the stop. */
		cr_assert(sum.count && sum.count + 2 >= least && sum.count <= most,
			  "%s %llu, not %" PRIu64 " to %" PRIu64, lines[i].label, sum.count, least,
			  most);
		cr_assert_gt(sum.time, 0);
	}
	vector_for_each(row, &tallies)
		time += row->time;
	cr_assert_lt(time, CPUS * (clock_now() - start));
	end_session(&session);
}
