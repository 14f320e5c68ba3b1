/* What is arm64's own in a stack: leaves that keep no frame, and signed return addresses. */
#include <criterion/criterion.h>
#include <sys/auxv.h>

#include "support/report.h"

#define POINTS 2.0

/* HWCAP_PACA, which only arm64's headers have. */
#define HWCAP_SIGNS_ADDRESSES (1UL << 30)

static void check_shares(const char *backend)
{
	cr_assert(getauxval(AT_HWCAP) & HWCAP_SIGNS_ADDRESSES, "the guest signs no addresses");
	shell_ok("pitop record --backend %s -o run.pitop -- shares", backend);
	struct csv functions = report("run.pitop --view functions");
	struct csv of_leaf = report("run.pitop --view callers --function leaf");
	struct csv of_recurse = report("run.pitop --view callers --function recurse");

	cr_assert_geq(summary_number("run.pitop", "complete_pct"), 99);
	assert_near(csv_number(functions, "function", "leaf", "load_pct"), 40, POINTS);
	assert_near(csv_number(functions, "function", "library_work", "load_pct"), 25, POINTS);
	assert_near(csv_number(functions, "function", "use_library", "total_pct"), 40, POINTS);
	assert_near(csv_number(of_leaf, "function", "big_caller", "calls_pct"), 75, POINTS);
	assert_near(csv_number(of_leaf, "function", "small_caller", "calls_pct"), 25, POINTS);
	assert_near(csv_number(of_recurse, "function", "main", "calls_pct"), 12.5, POINTS);
}

Test(arm64, callers_have_their_true_shares)
{
	check_shares("perf");
}

Test(arm64, callers_have_their_true_shares_through_ptrace)
{
	check_shares("ptrace");
}

Test(arm64, the_caller_of_a_leaf_is_in_the_link_register)
{
	shell_ok("pitop record --backend module -o run.pitop -- instructions");
	struct csv callers = report("run.pitop --view callers --function run_loop");

	cr_assert_eq(callers.row_count, 1, "%s", callers.text);
	cr_assert_str_eq(csv_cell(callers, 0, "function"), "main");
	cr_assert_geq(summary_number("run.pitop", "complete_pct"), 99);
}

Test(arm64, the_module_copies_a_large_frame_with_its_untouched_pages)
{
	shell_ok("pitop record --backend module --set gpp.sampling_period_ms=10 -o run.pitop -- "
		 "towering");
	assert_near(csv_number(report("run.pitop --view callers --function under_large_frame"),
			       "function", "main", "total_pct"),
		    100, 0);
}
