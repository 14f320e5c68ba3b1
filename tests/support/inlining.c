#include "support/inlining.h"

#include <criterion/criterion.h>

const char *inlining_line(const char *words)
{
	return shell_ok("grep -n '/\\* %s \\*/' '%s' | cut -d: -f1 | tr -d '\\n'", words,
			(char *)scratch_keep(realpath("tests/programs/inlining.c", NULL)));
}

double inlining_share(double share, const char *recording)
{
	return 100 * share / csv_number(report("%s", recording), "function", "main", "total_pct");
}

void assert_has_inlines(const char *recording)
{
	struct csv functions = report("%s", recording);

	assert_near(
		inlining_share(csv_number(functions, "function", "inner", "total_pct"), recording),
		50, 8);
	cr_assert_geq(csv_find(functions, "function", "outer"), 0);
	cr_assert_str_eq(csv_text(functions, "function", "inner", "inlined"), "yes");
	cr_assert_str_eq(csv_cell(report("%s --view lines --function inner", recording), 0, "line"),
			 inlining_line("inner spins"));
}
