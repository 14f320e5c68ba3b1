/* The load inside an address range. */
#include <criterion/criterion.h>

#include "support/report.h"
#include "support/truth.h"

/* With its layout fixed, a program is loaded from here on, and its libraries far above. */
#define PROGRAM_RANGE \
	"--set nos.addr_space_start=0x555555554000 --set nos.addr_space_end=0x555565554000"

Test(native_os, has_the_load_of_its_range_as_one_row)
{
	require_right(RIGHT_OWN_PROGRAMS);
	if (!strstr(shell("setarch -R head -1 /proc/self/maps").out, "555555554000-"))
		cr_skip_test("programs cannot be loaded at a fixed address here");
	shell_ok("pitop record -o run.pitop --enable nos " PROGRAM_RANGE " -- setarch -R shares");
	struct outcome outcome = shell("pitop report run.pitop --view tasks --format csv");
	struct csv tasks = csv_parse(outcome.out);
	struct truth truth = truth_take();

	cr_assert_eq(tasks.row_count, 1, "%s", tasks.text);
	cr_assert_str_eq(csv_cell(tasks, 0, "task"), "");
	/* A quarter of the time is in the program's library. */
	assert_within(csv_sum(tasks, "load_pct"),
		      truth_self_pct(truth, "*_leaf use_library recurse?"), 2);
	assert_within(csv_sum(report("run.pitop --view tasks --thread library"), "load_pct"),
		      truth_self_pct(truth, "use_library"), 2);
	cr_assert(strstr(outcome.err, "not split by task"), "%s", outcome.err);
}

Test(native_os, without_a_range_says_which_keys_to_set)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record -o run.pitop --enable nos -- true");
	const char *state = summary_text("run.pitop", "sampler.nos");

	cr_assert(strstr(state, "unavailable") && strstr(state, "nos.addr_space_start") &&
			  strstr(state, "nos.addr_space_end"),
		  "%s", state);
}
