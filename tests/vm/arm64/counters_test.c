/* Trace points on a hardware counter driver: QEMU emulates the PMU of arm64. */
#include <criterion/criterion.h>

#include "support/report.h"

/* What tests/programs/instructions.c executes. */
#define INSTRUCTIONS 2e9

/* The phone's own file if `make test-vm` was given DATA, or one with the same trace points. */
static const char *settings_file(void)
{
	const char *data = getenv("PITOP_PUBLIC_DATA");

	if (data)
		return scratch_text("%s/settings/PIProfilerSettings.txt", data);
	return scratch_write("settings.txt", "[pec]\nperfcounter1=0\nperfcounter2=7\n");
}

static void count_loop(const char *backend, const char *options)
{
	shell_ok("pitop record --backend %s --settings '%s' --enable pec %s -o run.pitop -- "
		 "instructions",
		 backend, settings_file(), options);
	struct csv counters = report("run.pitop --view counters");
	double counted = csv_number(counters, "counter", "perfcounter2", "sum");

	cr_log_info("%s counted %.0f instructions for a loop of %.0f", backend, counted,
		    INSTRUCTIONS);
	cr_assert_str_eq(csv_text(counters, "counter", "perfcounter2", "event"), "instructions");
	assert_near(counted, INSTRUCTIONS, INSTRUCTIONS / 100);

	struct outcome sampled = shell("pitop report run.pitop --measure counter2 --format csv");

	cr_assert_str_eq(csv_cell(csv_parse(sampled.out), 0, "function"), "run_loop");
	cr_assert(strstr(sampled.err, "samples have skid"), "%s", sampled.err);
}

Test(hardware, the_module_counts_the_instructions_of_a_loop)
{
	count_loop("module", "");
}

/*
 * What the kernel does to take a sample is counted with the program. This processor runs only a
 * million instructions in a millisecond, so perf's 10,000 for each time sample would add 1 %.
 */
Test(hardware, perf_counts_the_instructions_of_a_loop)
{
	count_loop("perf", "--set gpp.sampling_period_ms=10");
}
