/* The stacks of blocked threads, taken by a tracer of their own and by the back end's. */
#include <criterion/criterion.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "e2e/ptrace/tracing.h"
#include "sampling/ptrace/backend.h"
#include "sampling/ptrace/blocked.h"
#include "sampling/ptrace/capture.h"
#include "support/errors.h"

#define TAG 42
#define MARK 0x5ca1ab1e0ddba11ULL
#define TIMEOUT_MS 1500

/* The exit status of a sleeper. */
enum ending {
	ENDED_UNTOUCHED,
	ENDED_AFTER_STOP,
	ENDED_WRONGLY,
};

TestSuite(blocked, .init = require_tracing);

static _Noreturn void sleep_in_epoll(int timeout_ms)
{
	volatile uint64_t mark = MARK;
	struct epoll_event event;
	struct rusage before, after;
	int epoll = epoll_create1(0);
	uint64_t start = clock_now();

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Once for nothing, so that no page fault counts as a sleep. */
	epoll_pwait(epoll, &event, 1, 0, NULL);
	getrusage(RUSAGE_THREAD, &before);
	int result = epoll_pwait(epoll, &event, 1, timeout_ms, NULL);

	getrusage(RUSAGE_THREAD, &after);
	if (result || mark != MARK || clock_now() - start < timeout_ms * NS_PER_MS)
		_exit(ENDED_WRONGLY);
	_exit(after.ru_nvcsw - before.ru_nvcsw > 1 ? ENDED_AFTER_STOP : ENDED_UNTOUCHED);
}

static uint32_t start_sleeper(int timeout_ms)
{
	struct blocked_place place;
	uint32_t pid = fork();

	if (!pid)
		sleep_in_epoll(timeout_ms);
	for (uint64_t since = 0; capture_place((struct task_id){ pid, pid }, &place) ||
				 place.call.number != SYS_epoll_pwait;)
		cr_assert(keep_waiting(&since));
	return pid;
}

static enum ending await_ending(uint32_t pid)
{
	int status = 0;

	for (uint64_t since = 0; !waitpid((pid_t)pid, &status, WNOHANG);)
		cr_assert(keep_waiting(&since), "the sleep did not end");
	cr_assert(WIFEXITED(status));
	return WEXITSTATUS(status);
}

struct answer {
	struct event_sink sink;
	bool has_mark, has_thread_registers;
};

static void accept_answer(struct event_sink *sink, const struct event *event)
{
	struct answer *answer = container_of(sink, struct answer, sink);
	const struct sample_event *sample = &event->sample;
	int known = 0;

	cr_assert(event->kind == EVENT_SAMPLE && sample->weight == TAG &&
		  sample->user == USER_NATIVE);
	answer->has_mark = memmem(sample->stack.bytes, sample->stack.size, &(uint64_t){ MARK },
				  sizeof(uint64_t));
	array_for_each(value, sample->registers.value)
		known += *value != 0;
	answer->has_thread_registers = known > CALL_ARGUMENTS + 2;
}

/* Returns whether the thread was stopped. */
static bool ask(struct blocked_stacks *stacks, uint32_t pid, uint64_t since, bool may_stop)
{
	struct source *source = blocked_stacks_source(stacks);
	struct answer answer = { { accept_answer } };

	assert_ok(blocked_stacks_ask(
		stacks, (struct blocked_question){ { pid, pid }, since, TAG, may_stop }));
	for (uint64_t start = 0; source->operations->refresh(source) == TIME_NEVER;)
		cr_assert(keep_waiting(&start), "no answer came");
	source->operations->take(source, &answer.sink);
	cr_assert(answer.has_mark, "the copy is not of the thread's stack");
	return answer.has_thread_registers;
}

static struct blocked_stacks *open_stacks(const struct target *target)
{
	struct blocked_stacks *stacks;

	assert_ok(blocked_stacks_open(target, 0, 32768, &stacks));
	return stacks;
}

static void close_stacks(struct blocked_stacks *stacks)
{
	blocked_stacks_source(stacks)->operations->close(blocked_stacks_source(stacks));
}

Test(blocked, a_look_wakes_nothing_nor_does_a_stop_that_would_restart_a_timeout)
{
	uint32_t pid = start_sleeper(TIMEOUT_MS);
	struct blocked_stacks *stacks = open_stacks(&(struct target){ 0 });

	cr_assert_not(ask(stacks, pid, clock_now(), false));
	cr_assert_not(ask(stacks, pid, 0, true));
	cr_assert_eq(await_ending(pid), ENDED_UNTOUCHED);
	close_stacks(stacks);
}

/* Were the timeout to start again at each stop, it would never end. */
static void check_stops_keep_timeout(bool followed)
{
	uint32_t pid = start_sleeper(TIMEOUT_MS);
	uint64_t since = clock_now();
	struct target target = { TARGET_PROCESSES, { &pid, 1 } };

	if (followed)
		assert_ok(ptrace_attach(&target));
	struct blocked_stacks *stacks = open_stacks(&target);
	struct blocked_question again = { { pid, pid }, since, TAG, true };
	siginfo_t ended = { 0 };

	cr_assert(ask(stacks, pid, since, true));
	for (uint64_t start = 0;
	     !waitid(P_PID, pid, &ended, WEXITED | WNOHANG | WNOWAIT) && !ended.si_pid;) {
		cr_assert(keep_waiting(&start), "the sleep did not end");
		assert_ok(blocked_stacks_ask(stacks, again));
	}
	cr_assert_eq(await_ending(pid), ENDED_AFTER_STOP);
	close_stacks(stacks);
	ptrace_detach(&target);
}

Test(blocked, a_stop_gives_all_registers_and_keeps_the_timeout)
{
	check_stops_keep_timeout(false);
}

Test(blocked, so_it_does_where_the_thread_is_traced_already)
{
	check_stops_keep_timeout(true);
}
