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

struct range inlining_total_pct(double milliseconds)
{
	struct truth truth = truth_of_last_run();
	struct range run = truth_total_ms(truth, "main");

	return range_pct((struct range){ milliseconds, milliseconds + run.most - run.least },
			 truth_process_ms(truth));
}

struct range inlining_self_pct(double milliseconds)
{
	struct truth truth = truth_of_last_run();
	double interrupted =
		truth_total_ms(truth, "main").least - truth_self_ms(truth, "main").least;
	struct range share = inlining_total_pct(milliseconds);

	share.least -= 100 * fmax(interrupted, 0) / truth_process_ms(truth).least;
	return share;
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
