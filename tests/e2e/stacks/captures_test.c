/*
 * Each road follows a capture plan at the sample's instant. tests/programs/toy.c is the
 * interpreter, and pitop-toy is pitop with its runtime, which puts the toy's frames at the root of
 * a stack.
 */
#include <criterion/criterion.h>
#include <fnmatch.h>
#include <signal.h>
#include <unistd.h>

#include "base/text.h"
#include "support/sampling.h"
#include "support/truth.h"

#define RECORD "pitop-toy record -o run.pitop"
#define ONLY_NATIVE "only the native frames of toy"
#define BY_STOPS "toy is sampled by ptrace stops"
#define ROUNDS 20000

/* The weight of the stacks that match the pattern, which is of the shell's kind. */
static double weight_in(const char *stacks, const char *pattern)
{
	char *text = scratch_text("%s", stacks);
	double sum = 0;

	for (char *line; (line = strsep(&text, "\n")) && *line;)
		if (!fnmatch(pattern, line, 0))
			sum += strtod(strrchr(line, ' '), NULL);
	return sum;
}

/* Whatever else a test asks, no stack may have another instant's frames. */
static const char *stacks_of(const char *measure)
{
	const char *stacks = shell_ok("pitop export run.pitop --format folded %s%s -o -",
				      measure ? "--measure " : "", measure ?: "");

	cr_assert_eq(weight_in(stacks, "*;tick;*native_tock*") +
			     weight_in(stacks, "*;tock;*native_tick*") +
			     weight_in(stacks, "*;wrong;*"),
		     0, "%s", stacks);
	return stacks;
}

/* Every sample of the turns has the frames that lead to them, and there are some of both. */
static void assert_all_read(const char *stacks, const char *callers)
{
	double ticks = weight_in(stacks, scratch_text("*;%s;tick;*native_tick*", callers));
	double tocks = weight_in(stacks, scratch_text("*;%s;tock;*native_tock*", callers));

	cr_assert(ticks && tocks, "%s", stacks);
	cr_assert_float_eq(ticks + tocks, weight_in(stacks, "toy;*native_t[io]ck*"), 0.01, "%s",
			   stacks);
	/* The kernel clears an exiting thread's pointer before it takes its memory away. */
	cr_assert_eq(weight_in(stacks, "*;pointerless;*"),
		     weight_in(stacks, "*;pointerless;*;do_exit[; ]*"), "%s", stacks);
}

static const char *ordinary_user(void)
{
	return require_ordinary_user("pitop-toy toy");
}

static const char *succeed(struct outcome outcome)
{
	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	return outcome.err;
}

/* The toy does its steps only once `pitop report` succeeds with the arguments `readiness`. */
static const char *attach_until(const char *readiness, const char *options, const char *steps)
{
	struct job toy = job_start("exec toy await %s", steps);

	job_await_output(&toy, "ready");
	struct job pitop = job_start("exec " RECORD " %s -p %d", options, toy.pid);

	await_report(&pitop, readiness);
	kill(toy.pid, SIGUSR1);
	succeed(job_wait(&toy));
	const char *said = succeed(job_wait(&pitop));

	cr_assert_null(strstr(said, ONLY_NATIVE), "%s", said);
	return said;
}

static const char *attach(const char *options, const char *steps)
{
	return attach_until("run.pitop --view summary", options, steps);
}

/* A plan takes a moment to hold, and a long one in an emulator, so the toy runs until it does. */
static void check_command(const char *backend)
{
	struct job pitop = job_start(
		"exec " RECORD " --backend %s -- toy spin=50 exec toy threads=600000", backend);

	for (uint64_t start = 0; shell("pitop export run.pitop --format folded -o - | grep -Eo "
				       "'^toy;(first|second);tick;' | "
				       "sort -u | wc -l | grep -q 2")
					 .status;)
		cr_assert(keep_waiting(&start));
	kill(pitop.pid, SIGTERM);
	job_wait(&pitop);
	const char *stacks = stacks_of(NULL);

	cr_assert(weight_in(stacks, "toy;first;tick;*native_tick*") &&
			  weight_in(stacks, "toy;second;tick;*native_tick*"),
		  "%s", stacks);
}

static void check_attached(const char *backend)
{
	attach(scratch_text("--backend %s", backend), "spin=300");
	assert_all_read(stacks_of(NULL), "first");
}

static void check_children(const char *backend)
{
	attach(scratch_text("--backend %s", backend), "forks=150");
	assert_all_read(stacks_of(NULL), "first;child");
}

static void check_cut(const char *backend)
{
	attach(scratch_text("--backend %s", backend), "deep=150");
	assert_all_read(stacks_of(NULL), "cut;deep;*;deep");
}

/*
 * One wait can be seen as it begins. The other began before pitop, and must last for two looks: the
 * first finds the interpreter, and the second follows its plan.
 */
static void check_waits(const char *backend)
{
	attach_until("run.pitop --measure wait --format csv | grep -q ',await,'",
		     scratch_text("--backend %s --enable wait", backend), "nap=400");
	const char *stacks = stacks_of("wait");

	cr_assert(weight_in(stacks, "*native_await*") && weight_in(stacks, "*native_nap*"), "%s",
		  stacks);
	cr_assert_eq(weight_in(stacks, "*;first;await;*native_await*"),
		     weight_in(stacks, "*native_await*"), "%s", stacks);
	cr_assert_eq(weight_in(stacks, "*;first;nap;*native_nap*"),
		     weight_in(stacks, "*native_nap*"), "%s", stacks);
}

/* `tick` causes three events in each round, and `tock` one. */
static void check_events(const char *options, const char *step, const char *measure)
{
	attach(options, scratch_text("%s=%d", step, ROUNDS));
	const char *stacks = stacks_of(measure);
	double all = weight_in(stacks, "*native_t[io]ck*");

	assert_all_read(stacks, scratch_text("first;%s", step));
	assert_near(all, 4 * ROUNDS, 0.02 * 4 * ROUNDS);
	/* A sample stands for less than 1 % of them. */
	assert_near(100 * weight_in(stacks, "*native_tick*") / all, 75, share_tolerance(75, 500));
}

// clang-format off
#define ON_EACH_ROAD(name, check)                                                               \
	Test(captures, name##_by_ptrace)        { check("ptrace"); }                            \
	Test(captures, name##_by_bpf)           { require_bpf(); check("perf"); }    \
	Test(captures, name##_by_the_best_road) { require_bpf(); check("auto"); }

ON_EACH_ROAD(are_of_each_thread_and_begin_anew_at_an_exec, check_command)
ON_EACH_ROAD(hold_from_the_first_sample_of_an_attached_process, check_attached)
ON_EACH_ROAD(hold_from_the_first_sample_of_a_child, check_children)
ON_EACH_ROAD(say_that_they_were_cut, check_cut)
ON_EACH_ROAD(are_taken_of_waits, check_waits)
// clang-format on

Test(captures, are_taken_of_page_faults_by_the_best_road)
{
	require_bpf();
	check_events(WITH_PAGE_FAULTS, "faults", "page-faults");
}

Test(captures, are_taken_of_page_faults_at_a_set_period_by_bpf)
{
	require_bpf();
	check_events("--backend perf --set pec.perfcounter1_period=20 " WITH_PAGE_FAULTS, "faults",
		     "page-faults");
}

static void check_tracepoint(const char *backend)
{
	require_bpf();
	require_tracepoints();
	check_events(
		scratch_text("--backend %s --set gpp.event=syscalls:sys_enter_getppid", backend),
		"calls", "syscalls:sys_enter_getppid");
}

Test(captures, are_taken_at_a_tracepoint_by_bpf)
{
	check_tracepoint("perf");
}

Test(captures, are_taken_at_a_tracepoint_by_the_best_road)
{
	check_tracepoint("auto");
}

/* The toy finds a thread by the number that it has in its own namespace. */
Test(captures, are_taken_in_the_whole_system_and_in_a_pid_namespace)
{
	require_bpf();
	if (shell("unshare --pid --fork true").status)
		cr_skip_test("this root cannot make a pid namespace");
	shell_ok("cp \"$(command -v toy)\" contained");
	struct job toy = job_start("exec unshare --pid --fork --kill-child ./contained forever");

	job_await_output(&toy, "ready");
	struct job pitop = job_start("exec " RECORD " -a");

	for (uint64_t start = 0;
	     shell("pitop export run.pitop --format folded -o - | grep -q '^contained;first;tick;'")
		     .status;)
		cr_assert(keep_waiting(&start));
	kill(pitop.pid, SIGINT);
	job_wait(&pitop);
	stacks_of(NULL);
	succeed(shell("pitop-toy record -o own.pitop --backend ptrace -- unshare --pid --fork toy "
		      "spin=300"));
	cr_assert(weight_in(shell_ok("pitop export own.pitop --format folded -o -"),
			    "toy;first;tick;*"));
}

Test(captures, take_stops_for_an_ordinary_user_who_is_told_once)
{
	const char *said = succeed(shell("%s ./" RECORD " -- ./toy threads=400", ordinary_user()));
	const char *stacks = stacks_of(NULL), *told = strstr(said, BY_STOPS);

	cr_assert(told && !strstr(told + 1, BY_STOPS), "%s", said);
	cr_assert(weight_in(stacks, "toy;first;tick;*") && weight_in(stacks, "toy;second;tick;*"),
		  "%s", stacks);
	/* The two kinds of sample count no time twice, and drop none. */
	assert_within(csv_sum(report("run.pitop"), "self"), truth_process_ms(truth_take()), 20);
}

Test(captures, are_missing_with_perf_alone_and_pitop_says_what_would_work)
{
	const char *said = succeed(shell("%s ./" RECORD " --backend perf " WITH_PAGE_FAULTS
					 "-- ./toy spin=300 faults=200",
					 ordinary_user()));
	const char *stacks = stacks_of(NULL);

	cr_assert(strstr(said, "gpp have " ONLY_NATIVE) && strstr(said, "--backend auto"), "%s",
		  said);
	cr_assert(strstr(said, "pec have " ONLY_NATIVE) && strstr(said, "needs root"), "%s", said);
	cr_assert(weight_in(stacks, "*native_tick*") && !weight_in(stacks, "*;tick;*"), "%s",
		  stacks);
}

/* The tracer finds the toy closed, whether or not it has stopped it before. */
Test(captures, are_missing_where_tracing_is_refused_and_pitop_says_so)
{
	const char *said =
		succeed(shell("%s ./" RECORD " -- ./toy closed spin=800", ordinary_user()));

	cr_assert(strstr(said, ONLY_NATIVE) && strstr(said, "may not be traced"), "%s", said);
	cr_assert(weight_in(stacks_of(NULL), "*native_tick*"));
}
