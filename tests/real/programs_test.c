/* The distribution's own programs: stripped, optimised, and without frame pointers. */
#include <criterion/criterion.h>

#include "support/report.h"

static struct csv record_workload(const char *name)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record -o run.pitop -- %s %s",
		 (char *)scratch_keep(realpath("bench/workloads/run.sh", NULL)), name);
	cr_assert_geq(summary_number("run.pitop", "complete_pct"), 99);
	return report("run.pitop --view functions");
}

static double total(struct csv table, const char *function)
{
	return csv_number(table, "function", function, "total_pct");
}

Test(real, cc1plus_runs_its_passes_under_its_main)
{
	cr_assert_geq(total(record_workload("cc1plus"), "toplev::main(int, char**)"), 98);
	cr_assert_geq(total(report("run.pitop --view callers --function c_parse_file"),
			    "c_common_parse_file()"),
		      99);
}

Test(real, perl_runs_its_operations_from_its_loop)
{
	cr_assert_geq(total(record_workload("perl"), "perl_run"), 95);
	cr_assert_geq(total(report("run.pitop --view callers --function Perl_pp_match"),
			    "Perl_runops_standard"),
		      99);
}

Test(real, zstd_compresses_in_a_thread_of_stripped_code)
{
	struct csv functions = record_workload("zstd");

	cr_assert_eq(strncmp(csv_cell(functions, 0, "function"), "zstd+0x", 7), 0);
	cr_assert_null(strstr(functions.text, "not found,,zstd"));
}
