#include "support/inlining.h"

#include <criterion/criterion.h>
#include <math.h>

const char *inlining_line(const char *words)
{
	return shell_ok("grep -n '/\\* %s \\*/' '%s' | cut -d: -f1 | tr -d '\\n'", words,
			(char *)scratch_keep(realpath("tests/programs/inlining.c", NULL)));
}

/* A run's figures start with its CPU time. */
static struct truth truth_of_last_run(void)
{
	struct truth truth = { scratch_read(scratch_path(TRUTH_FILE), NULL) };

	for (const char *next; (next = strstr(truth.text, "\ncpu main "));)
		truth.text = next + 1;
	return truth;
}

/* The range of the whole run tells how much may be missing from a part of it, or added to it. */
static struct range part_pct(double milliseconds, struct truth truth, struct range run)
{
	double cpu = truth_cpu_ms(truth, "main").least;
	struct range part = { milliseconds + fmin(run.least - cpu, 0),
			      milliseconds + run.most - cpu };

	return range_pct(part, truth_process_ms(truth));
}

struct range inlining_total_pct(double milliseconds)
{
	struct truth truth = truth_of_last_run();

	return part_pct(milliseconds, truth, truth_total_ms(truth, "main"));
}

struct range inlining_self_pct(double milliseconds)
{
	struct truth truth = truth_of_last_run();

	return part_pct(milliseconds, truth, truth_self_ms(truth, "main"));
}

void assert_has_inlines(const char *recording)
{
	struct csv functions = report("%s", recording);

	assert_spun(csv_number(functions, "function", "inner", "total_pct"),
		    inlining_total_pct(100));
	cr_assert_geq(csv_find(functions, "function", "outer"), 0);
	cr_assert_str_eq(csv_text(functions, "function", "inner", "inlined"), "yes");
	cr_assert_str_eq(csv_cell(report("%s --view lines --function inner", recording), 0, "line"),
			 inlining_line("inner spins"));
}
