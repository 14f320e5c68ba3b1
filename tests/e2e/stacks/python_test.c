/* A Python that pitop cannot read. Those that it can are in tests/languages. */
#include <criterion/criterion.h>

#include "support/report.h"

Test(unknown_python, is_named_once_and_keeps_its_native_frames)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct outcome outcome = shell("pitop record -o run.pitop -- odd_python");
	const char *hint = strstr(outcome.err, "cannot name the functions of Python 3.99");

	cr_assert(hint && strstr(hint, "-X perf"), "%s", outcome.err);
	cr_assert_null(strstr(hint + 1, "cannot name"));
	cr_assert_geq(csv_number(report("run.pitop"), "function", "_PyEval_EvalFrameDefault",
				 "total_pct"),
		      80);
}
