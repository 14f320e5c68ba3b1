/* The room that a sample takes in the module's ring and in plain perf's, on Debian's programs. */
#include <criterion/criterion.h>

#include "support/report.h"

#define GOAL 0.25
#define LEAST_SAMPLES 100

/* A run of a few hundred samples has some from the program's start, whose root is not known. */
#define LEAST_COMPLETE_PCT 97

static struct csv measure(const char *backend, const char *command)
{
	shell_ok("without_bpf pitop record --backend %s -o run.pitop -- %s >/dev/null", backend,
		 command);
	return report("run.pitop --view summary");
}

static double value(struct csv summary, const char *key)
{
	return csv_number(summary, "key", key, "value");
}

static void compare(const char *name, const char *command)
{
	struct csv perf = measure("perf", command), module = measure("module", command);
	double bytes = value(module, "ring_bytes_per_sample");
	double share = bytes / value(perf, "ring_bytes_per_sample");

	cr_log_info("%s: %.0f ring bytes a sample, %.1f %% of perf's %.0f; %.1f %% of %.0f stacks "
		    "complete, perf's %.1f %%",
		    name, bytes, 100 * share, value(perf, "ring_bytes_per_sample"),
		    value(module, "complete_pct"), value(module, "samples"),
		    value(perf, "complete_pct"));
	cr_assert_geq(value(module, "samples"), LEAST_SAMPLES);
	cr_assert_leq(share, GOAL);
	cr_assert_geq(value(module, "complete_pct"), LEAST_COMPLETE_PCT);
}

Test(ring_bytes, of_perl)
{
	compare("perl",
		"perl -e '$count{$_ % 997 . \"w\"}++ for 1 .. 60000; "
		"print join \" \", sort { $count{$a} <=> $count{$b} } grep /7.w/, keys %count'");
}

Test(ring_bytes, of_zstd)
{
	compare("zstd", "zstd -q -3 --stdout \"$(command -v perl)\"");
}

Test(ring_bytes, of_cc1)
{
	compare("cc1",
		scratch_text("\"$(gcc -print-prog-name=cc1)\" -quiet -O2 -D_GNU_SOURCE "
			     "-imultiarch \"$(gcc -print-multiarch)\" '%s' -o -",
			     (char *)scratch_keep(realpath("tests/programs/exact.c", NULL))));
}
