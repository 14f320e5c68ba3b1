/* What tests/programs/exact.c does is known exactly, and each sampler must show just that. */
#include <criterion/criterion.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"
#include "profile/tracks/track_view.h"
#include "sampling/samplers/samplers.h"
#include "support/sampling.h"

#define EXACT_NICE 7
#define PROGRAM_KB 4096 /* its code and the C library */

static void check_faults(void)
{
	struct csv counters = report("run.pitop --view counters");
	struct csv functions = report("run.pitop --view functions --measure counter1");
	double sum = csv_number(counters, "counter", "perfcounter1", "sum");

	cr_assert_str_eq(csv_text(counters, "counter", "perfcounter1", "event"), "page-faults");
	cr_assert_geq(sum, EXACT_PAGES);
	assert_near(sum, EXACT_PAGES, EXACT_PAGES / 100.0);
	cr_assert_str_eq(csv_cell(functions, 0, "function"), "touch_memory");
	assert_near(csv_number(functions, "function", "touch_memory", "self"), EXACT_PAGES,
		    EXACT_PAGES / 100.0);
	assert_near(csv_sum(functions, "self"), sum, sum / 100);
}

static void check_calls(void)
{
	struct csv calls = report("run.pitop --view syscalls");
	struct csv functions = report("run.pitop --view functions --measure syscalls");

	cr_assert_str_eq(csv_cell(calls, 0, "syscall"), "getppid");
	cr_assert_eq(csv_number(calls, "syscall", "getppid", "count"), EXACT_CALLS);
	cr_assert_eq(csv_find(calls, "syscall", "[lost]"), -1);
	cr_assert(strstr(csv_cell(functions, 0, "function"), "getppid"), "%s", functions.text);
	assert_near(csv_number(functions, "function", "make_calls", "total"), EXACT_CALLS,
		    EXACT_CALLS / 100.0);
}

static void check_memory_and_priority(void)
{
	double resident_kb =
		csv_number(report("run.pitop --view memory"), "process", "exact", "rss_max_kb");
	/* An ordinary user who runs the tests at a lower priority cannot come back up. */
	int nice = geteuid() ? MAX(getpriority(PRIO_PROCESS, 0), EXACT_NICE) : EXACT_NICE;

	cr_assert_geq(resident_kb, EXACT_PAGES * 4);
	cr_assert_leq(resident_kb, EXACT_PAGES * 4 + PROGRAM_KB);
	cr_assert_eq(csv_number(report("run.pitop --view priorities"), "thread", "exact", "nice"),
		     nice);
}

Test(exact_counts, of_faults_memory_and_priority)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record -o run.pitop " WITH_PAGE_FAULTS "-- exact");
	check_faults();
	check_memory_and_priority();
}

/* As on a busy machine, where pitop may get no turn until the burst is over. */
Test(exact_counts, of_faults_while_pitop_is_stopped)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record -o run.pitop " WITH_PAGE_FAULTS
		 "-- sh -c 'kill -STOP $PPID; exact; kill -CONT $PPID'");
	assert_near(csv_number(report("run.pitop --measure counter1"), "function", "touch_memory",
			       "self"),
		    EXACT_PAGES, EXACT_PAGES / 100.0);
}

Test(exact_counts, of_system_calls_beside_the_rest)
{
	require_tracepoints();
	shell_ok("pitop record -o run.pitop --enable swi " WITH_PAGE_FAULTS "-- exact");
	cr_assert_str_eq(summary_text("run.pitop", "backend"), best_backend());
	check_calls();
	check_faults();
	check_memory_and_priority();
}

static void check_view(const struct track_view *view)
{
	struct outcome outcome = shell("pitop report run.pitop --format csv --view %s", view->name);
	bool any_on = false;

	cr_assert_eq(outcome.status, 0, "%s: %s", view->name, outcome.err);
	for (sampler_id id = 0; id < SAMPLER_COUNT; id++) {
		const char *key = scratch_text("sampler.%s", sampler_type_of(id)->id);
		const char *state =
			sampler_has_view(id, view) ? summary_text("run.pitop", key) : "";

		any_on |= !strcmp(state, "on");
		if (text_starts_with(state, "unavailable: "))
			cr_assert(strstr(outcome.err, state + strlen("unavailable: ")), "%s: %s",
				  view->name, outcome.err);
	}
	cr_assert_gt(strlen(outcome.out), 0, "%s has no header", view->name);
	if (!any_on)
		cr_assert_eq(csv_parse(outcome.out).row_count, 0, "%s", outcome.out);
}

Test(exact_counts, every_sampler_is_on_or_says_why_not)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record -o run.pitop --enable all -- exact");
	struct csv summary = report("run.pitop --view summary");

	for (int id = 0; id < SAMPLER_COUNT; id++) {
		const char *key = scratch_text("sampler.%s", sampler_type_of(id)->id);
		const char *state = csv_text(summary, "key", key, "value");

		cr_assert(!strcmp(state, "on") || (text_starts_with(state, "unavailable: ") &&
						   strlen(state) > strlen("unavailable: why")),
			  "%s is %s", key, state);
	}
	for (size_t i = 0; track_view_at(i); i++)
		check_view(track_view_at(i));
}
