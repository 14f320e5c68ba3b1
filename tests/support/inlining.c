#include "support/inlining.h"

#include <criterion/criterion.h>

const char *inlining_line(const char *words)
{
	return shell_ok("grep -n '/\\* %s \\*/' '%s' | cut -d: -f1 | tr -d '\\n'", words,
			(char *)scratch_keep(realpath("tests/programs/inlining.c", NULL)));
}

void assert_has_inlines(const char *recording)
{
	struct csv functions = report("%s", recording);

	assert_near(csv_number(functions, "function", "inner", "load_pct"), 50, 5);
	assert_near(csv_number(functions, "function", "outer", "total_pct"), 95, 5);
	cr_assert_str_eq(csv_text(functions, "function", "inner", "inlined"), "yes");
	cr_assert_str_eq(csv_cell(report("%s --view lines --function inner", recording), 0, "line"),
			 inlining_line("inner spins"));
}
