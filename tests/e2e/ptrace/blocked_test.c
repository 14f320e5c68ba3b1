/* The stacks of blocked threads, taken by a tracer of their own and by the back end's. */
#include <criterion/criterion.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "e2e/ptrace/tracing.h"
#include "sampling/sources/ptrace/backend.h"
#include "sampling/sources/ptrace/blocked.h"
#include "sampling/sources/ptrace/capture.h"
#include "support/errors.h"

#define TAG 42
#define MARK 0x5ca1ab1e0ddba11ULL
#define TIMEOUT_MS 100

TestSuite(blocked, .init = require_tracing);

/* In memory that it shares with the test. */
struct sleeper {
	uint32_t pid;
	_Atomic int waits, disturbed_waits, wrong_waits;
};

static _Noreturn void sleep_in_epoll(struct sleeper *sleeper)
{
	volatile uint64_t mark = MARK;
	struct epoll_event event;
	struct rusage before, after;
	int epoll = epoll_create1(0);

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Once for nothing, so that no page fault counts as a sleep. */
	for (int timeout_ms = 0;; timeout_ms = TIMEOUT_MS) {
		uint64_t start = clock_now();

		getrusage(RUSAGE_THREAD, &before);
		int result = epoll_pwait(epoll, &event, 1, timeout_ms, NULL);

		getrusage(RUSAGE_THREAD, &after);
		sleeper->wrong_waits +=
			result || mark != MARK || clock_now() - start < timeout_ms * NS_PER_MS;
		sleeper->disturbed_waits += timeout_ms && after.ru_nvcsw - before.ru_nvcsw > 1;
		sleeper->waits++;
	}
}

static struct sleeper *start_sleeper(void)
{
	struct sleeper *sleeper = mmap(NULL, sizeof(*sleeper), PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t pid = fork();

	if (!pid)
		sleep_in_epoll(sleeper);
	cr_assert_gt(pid, 0);
	sleeper->pid = pid;
	for (uint64_t since = 0; !sleeper->waits;)
		cr_assert(keep_waiting(&since));
	return sleeper;
}

struct answers {
	struct event_sink sink;
	int looks, stops;
};

static void count_answer(struct event_sink *sink, const struct event *event)
{
	struct answers *answers = container_of(sink, struct answers, sink);
	const struct sample_event *sample = &event->sample;
	int known = 0;

	cr_assert(event->kind == EVENT_SAMPLE && sample->weight == TAG);
	if (sample->user == USER_NONE)
		return;
	cr_assert(memmem(sample->stack.bytes, sample->stack.size, &(uint64_t){ MARK },
			 sizeof(uint64_t)),
		  "the copy is not of the thread's stack");
	array_for_each(value, sample->registers.value)
		known += *value != 0;
	/* A look has the arguments, the stack pointer and the program counter. */
	if (known > CALL_ARGUMENTS + 2)
		answers->stops++;
	else
		answers->looks++;
}

static void ask(struct blocked_stacks *stacks, const struct sleeper *sleeper, uint64_t since,
		bool may_stop, struct answers *answers)
{
	struct source *source = blocked_stacks_source(stacks);
	struct blocked_question question = { { sleeper->pid, sleeper->pid }, since, TAG, may_stop };

	assert_ok(blocked_stacks_ask(stacks, question));
	for (uint64_t start = 0; source->operations->refresh(source) == TIME_NEVER;)
		cr_assert(keep_waiting(&start), "no answer came");
	source->operations->take(source, &answers->sink);
}

static struct blocked_stacks *open_stacks(const struct target *target)
{
	struct blocked_stacks *stacks;

	assert_ok(blocked_stacks_open(target, 0, 32768, &stacks));
	return stacks;
}

static void finish(struct blocked_stacks *stacks, const struct sleeper *sleeper)
{
	blocked_stacks_source(stacks)->operations->close(blocked_stacks_source(stacks));
	kill((pid_t)sleeper->pid, SIGKILL);
	waitpid((pid_t)sleeper->pid, NULL, 0);
	cr_assert_eq(sleeper->wrong_waits, 0, "a wait failed, or ended early");
}

Test(blocked, a_look_wakes_nothing_nor_does_a_stop_that_would_prolong_a_timeout)
{
	struct sleeper *sleeper = start_sleeper();
	struct blocked_stacks *stacks = open_stacks(&(struct target){ 0 });
	struct answers answers = { { count_answer } };

	for (uint64_t start = 0; answers.looks < 6 || sleeper->waits < 4;) {
		cr_assert(keep_waiting(&start));
		ask(stacks, sleeper, clock_now(), false, &answers);
		ask(stacks, sleeper, 0, true, &answers);
		ask(stacks, sleeper, clock_now() - NS_PER_SECOND, true, &answers);
	}
	finish(stacks, sleeper);
	cr_assert_eq(answers.stops + sleeper->disturbed_waits, 0);
}

/* Were the timeout to start again at each stop, no wait would end. */
static void check_stops_keep_timeout(bool followed)
{
	struct sleeper *sleeper = start_sleeper();
	struct target target = { TARGET_PROCESSES, { &sleeper->pid, 1 } };
	struct answers answers = { { count_answer } };

	if (followed)
		assert_ok(ptrace_attach(&target));
	struct blocked_stacks *stacks = open_stacks(&target);

	for (uint64_t start = 0; !answers.stops || sleeper->disturbed_waits < 4;) {
		cr_assert(keep_waiting(&start), "the waits do not end");
		ask(stacks, sleeper, clock_now() - 10 * NS_PER_MS, true, &answers);
	}
	finish(stacks, sleeper);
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
