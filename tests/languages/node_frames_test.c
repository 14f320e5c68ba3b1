/* JavaScript's functions and lines, on programs that measure themselves. */
#include <criterion/criterion.h>
#include <math.h>

#include "languages/support.h"
#include "support/truth.h"

#define POINTS 3
#define PTRACE "--backend ptrace"

static int node_major(void)
{
	return (int)strtol(shell_ok("%s --version", runtime_tool("node")) + 1, NULL, 10);
}

static void record(const char *options, const char *flags, const char *program,
		   const char *argument)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record -o run.pitop %s -- %s %s %s %s", options, runtime_tool("node"),
		 flags, language_program(program), argument);
}

static double total_of(const char *function)
{
	return csv_number(report("run.pitop"), "function", function, "total");
}

static void assert_spins_at(const char *program, const char *function)
{
	struct csv lines = report("run.pitop --view lines --function %s", function);
	const char *line = line_with(program, scratch_text("%s spins", function));

	cr_assert_str_eq(csv_text(lines, "line", line, "file"), language_program(program));
	cr_assert_geq(csv_number(lines, "line", line, "samples"), 0.9 * csv_sum(lines, "samples"),
		      "%s", lines.text);
}

static void assert_known_shares(const char *options, const char *flags, const char *scale)
{
	const char *program = "node_shares.js";
	const char *names[] = { "heavy", "total", "anonymous" };
	const char *functions[] = { "heavy", "total",
				    scratch_text("(anonymous %s:31)",
						 line_with(program, "anonymous function starts")) };
	double sum = 0;

	record(options, flags, program, scale);
	struct truth truth = truth_take();
	struct csv table = report("run.pitop");

	array_for_each(function, functions) {
		cr_assert_str_eq(csv_text(table, "function", *function, "binary"), program);
		cr_assert_str_eq(csv_text(table, "function", *function, "language"), "javascript");
		sum += csv_number(table, "function", *function, "total");
	}
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		double total = csv_number(table, "function", functions[i], "total");

		assert_within(100 * total / sum,
			      range_pct(truth_cpu_ms(truth, names[i]),
					truth_cpu_ms(truth, "heavy total anonymous")),
			      POINTS);
		cr_assert_geq(csv_number(table, "function", functions[i], "self"), 0.85 * total);
	}
	assert_spins_at(program, "heavy");
	assert_spins_at(program, "total");
	assert_chain("run.pitop", "*;(top level);spend;heavy", 99);
}

/* Whether the interpreter or another built-in was executing most of heavy(). */
static bool ran_in_builtins(void)
{
	return weight_of("--native", ";heavy;", NULL) >
	       weight_of("--native", ";heavy[; ]", NULL) / 2;
}

Test(node, shares_and_lines_are_right_with_no_flag)
{
	assert_known_shares("", "", "150");
}

Test(node, and_by_ptrace)
{
	assert_known_shares(PTRACE, "", "400");
}

Test(node, and_in_the_interpreter)
{
	assert_known_shares("", "--jitless", "150");
	cr_assert(ran_in_builtins());
}

Test(node, and_in_baseline_code)
{
	assert_known_shares("",
			    node_major() >= 22 ? "--always-sparkplug --no-opt --no-maglev" :
						 "--always-sparkplug --no-opt",
			    "150");
}

static void assert_inlined_shares(const char *flags)
{
	const char *program = "node_inlined.js";

	record("", flags, program, "");
	struct truth truth = truth_take();
	struct csv table = report("run.pitop --under spend");
	double most = csv_number(table, "function", "most", "total");
	double least = csv_number(table, "function", "least", "total");

	assert_within(100 * most / (most + least),
		      range_pct(truth_cpu_ms(truth, "most"), truth_cpu_ms(truth, "most least")),
		      POINTS);
	cr_assert_geq(most + least, 0.9 * csv_number(table, "function", "outer", "total"));
	assert_spins_at(program, "most");
	cr_assert_geq(weight_of("", ";spend;outer;between;least[; ]", NULL),
		      0.99 * weight_of("", ";spend;.*;least[; ]", NULL));
	cr_assert_lt(weight_of("", "truncated.*;least", NULL), 0.01 * least);
}

Test(node, inlined_functions_have_their_shares_callers_and_lines)
{
	assert_inlined_shares("");
}

Test(node, so_they_have_under_maglev)
{
	/*
	 * Maglev is on from Node.js 23. Before that, the same shares are checked without inlining.
	 */
	assert_inlined_shares(node_major() >= 23 ? "--no-turbofan" : "--no-turbo-inlining");
}

Test(node, code_before_a_branch_is_not_charged_to_an_inlined_function_behind_it)
{
	record("",
	       node_major() >= 23 ? "--no-turbofan --max-maglev-inlined-bytecode-size=60" :
				    "--max-inlined-bytecode-size=60",
	       "node_forks.js", "");
	double all = weight_of("", ";mix[; ]", NULL);

	cr_assert_geq(all, 300);
	cr_assert_eq(weight_of("", ";toLeft;mix;right|;toRight;mix;left", NULL), 0);
	cr_assert_geq(weight_of("", ";mix ", NULL), 0.8 * all);
}

static void assert_invalid_frame(const char *compiler)
{
	const char *program = "node_invalid.js";

	record("", "--allow-natives-syntax", program, compiler);
	double all = weight_of("", ";spend;work", NULL);

	cr_assert_geq(all, 100);
	cr_assert_geq(weight_of("", ";outer;middle;inner;.*wait;spend;work", NULL), 0.99 * all);
	cr_assert_str_eq(
		csv_cell(report("run.pitop --view lines --under work --function inner"), 0, "line"),
		line_with(program, "inner calls"));
}

Test(node, a_frame_whose_code_has_become_invalid_keeps_its_inlined_calls)
{
	assert_invalid_frame("turbofan");
	if (node_major() >= 23)
		assert_invalid_frame("maglev");
}

Test(node, the_compilers_are_one_row_under_the_function_that_needs_them)
{
	record("", "", "node_compiles.js", "");
	struct csv table = report("run.pitop --under render");

	cr_assert_str_eq(csv_cell(table, 0, "function"), "[compilation]");
	cr_assert_str_eq(csv_cell(table, 0, "own_caller"), "render");
	cr_assert_eq(weight_of("", "compilation.;v8::internal::(Parser|Compiler)", NULL), 0);
	cr_assert_geq(weight_of("--native", ";render;.*compilation.;.*Parser", NULL), 30);
}

static void assert_true_callers(const char *options, const char *flags)
{
	record(options, flags, "node_turns.js", "4000");
	double right = weight_of("", ";writer;.*JsonStringif|;reader;.*JsonPars", NULL);
	double wrong = weight_of("", ";takeTurns;.*JsonStringif", ";writer;|;.unnamed") +
		       weight_of("", ";takeTurns;.*JsonPars", ";reader;|;.unnamed");

	cr_assert_geq(right, 500);
	cr_assert_lt(wrong, right / 1000, "%g wrong callers beside %g right ones", wrong, right);
	cr_assert_geq(weight_of("", "Scavenge", NULL), 1);
	cr_assert_lt(weight_of("", ";takeTurns;.unnamed", NULL), right / 50);
	cr_assert_geq(summary_number("run.pitop", "complete_pct"), 99);
}

Test(node, closures_that_take_turns_keep_their_callees_across_collections)
{
	assert_true_callers("", "");
}

Test(node, also_by_ptrace)
{
	assert_true_callers(PTRACE, "");
}

Test(node, scripts_that_are_soon_freed_have_their_names)
{
	record("", "--expose-gc --no-compilation-cache", "node_fleeting.js", "");
	double named = weight_of("", ";runOnce;.*fleeting", NULL);
	double unnamed = weight_of("", ";runOnce;.*.unnamed", "fleeting");

	cr_assert_geq(named, 500);
	cr_assert_lt(unnamed, named / 10, "%g unnamed beside %g named", unnamed, named);
}

Test(node, workers_patterns_callbacks_and_waits_have_their_names)
{
	const char *program = "node_mixed.mjs";

	record("--enable wait", "", program, "");
	struct truth truth = truth_take();
	struct csv waits = report("run.pitop --measure wait --view lines --function pause");

	assert_within(total_of("left"), truth_cpu_ms(truth, "left"), 60);
	assert_within(total_of("right"), truth_cpu_ms(truth, "right"), 60);
	cr_assert_geq(weight_of("", ";spend;größe𝒳;.*RegExp[ ;]", NULL), 200);
	cr_assert_eq(weight_of("", "a[|]b", NULL), 0, "the pattern is in the recording");
	cr_assert_geq(weight_of("", ";spend;order;.*([sS]ort);compare ", NULL), 150);
	cr_assert_str_eq(csv_cell(waits, 0, "file"), language_program(program));
	cr_assert_geq(csv_number(waits, "line", line_with(program, "pause waits"), "total_pct"),
		      0.99 * csv_number(report("run.pitop --measure wait"), "function", "pause",
					"total_pct"));
}

Test(node, a_perf_map_names_the_code_where_languages_are_off)
{
	record("--set gfc.languages=false", "--perf-basic-prof --no-turbo-inlining",
	       "node_shares.js", "50");
	shell("rm -f /tmp/perf-%s.map", csv_cell(report("run.pitop --view processes"), 0, "pid"));
	cr_assert_geq(weight_of("", ":[^;]{1,3}heavy ", NULL), 100);
}

Test(node, a_recursion_deeper_than_the_capture_has_all_its_names)
{
	record("", "", "node_deep.js", "");
	double deep = weight_of("", ";spend;turn;descend;.*;descend", NULL);

	cr_assert_geq(deep, 200);
	/* While the collector updates the frames, their closure can be half copied. */
	cr_assert_lt(weight_of("", "(turn|descend);.unnamed", "CollectGarbage"), deep / 100);
}
