/* The distribution's own programs: stripped, optimised, and without frame pointers. */
#include <criterion/criterion.h>

#include "base/machine.h"
#include "support/folded.h"

static struct csv record_at_least(const char *name, double complete_pct)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("left=$(pitop record -o run.pitop -- %s %s) && rm -f $left",
		 (char *)scratch_keep(realpath("bench/workloads/run.sh", NULL)), name);
	double complete = summary_number("run.pitop", "complete_pct");

	cr_assert_geq(complete, complete_pct, "%g%% complete", complete);
	return report("run.pitop --view functions");
}

/* Without root, a few of the compiler's stacks are longer than the copy. */
static struct csv record_workload(const char *name)
{
	return record_at_least(name, 98.5);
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
	/* Only its start-up stubs and a little assembly have neither a symbol nor a table. */
	for (size_t row = 0; row < functions.row_count; row++)
		if (strstr(csv_cell(functions, row, "function"), "not found"))
			cr_assert_lt(strtod(csv_cell(functions, row, "load_pct"), NULL), 0.5);
}

Test(real, a_parallel_build_has_whole_stacks_in_each_of_its_short_processes)
{
	cr_assert_geq(total(record_workload("make"), "toplev::main(int, char**)"), 60);
	cr_assert_geq(csv_find(report("run.pitop --view threads"), "process", "as"), 0);
}

Test(real, python3_evaluates_under_its_main)
{
	record_workload("python3");
	struct csv functions = report("run.pitop --view functions --native");

	cr_assert_geq(total(functions, "Py_BytesMain"), 98);
	cr_assert_geq(total(functions, "_PyEval_EvalFrameDefault"), 90);
}

Test(real, node_runs_named_javascript_under_its_start)
{
	record_at_least("node", 99);
	assert_chain("run.pitop", "*;node::Start(*)", 99);
	cr_assert_geq(count_chain("run.pitop", "*;fibonacci").whole, 10);
}

Test(real, java_runs_named_methods_under_its_launcher)
{
	cr_assert_geq(total(record_at_least("java", 93), "Words.fibonacci(int)"), 1);
}

Test(real, ripgrep_is_stripped_rust_in_several_threads)
{
	cr_assert_null(strstr(record_workload("ripgrep").text, "not found,,rg"));
}

/* On arm64, what the runtime does on its system stack has no goroutine. */
Test(real, gofmt_is_stripped_go_whose_goroutines_are_whole)
{
	record_at_least("gofmt", MACHINE_WALKS_FRAME_CHAIN ? 98 : 50);
	assert_chain("run.pitop", "runtime.goexit*;?;?;main.processFile", 90);
}

Test(real, openssl_runs_its_assembly_under_its_main)
{
	struct csv functions = record_workload("openssl");

	cr_assert_geq(total(functions, "EVP_Digest"), 5);
	cr_assert_geq(total(functions, "BN_mod_exp_mont"), 5);
	/* It runs by the clock, so on a busy machine the loader has a share too. */
	cr_assert_geq(total(functions, "__libc_start_main"), 80);
}

Test(real, redis_runs_its_commands_from_its_event_loop)
{
	record_workload("redis");
	cr_assert_geq(total(report("run.pitop --thread redis-server"), "aeMain"), 10);
	assert_chain("run.pitop", "*;processCommand;call;lrangeCommand", 99);
}
