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

/*
 * What the kernel does to take a sample is counted with the program: some 5,000 instructions.
 * The emulated processor runs only a million in a millisecond, so the time samples alone add
 * half a percent, and the trace point is sampled more rarely than it would be.
 */
Test(hardware, trace_point_7_counts_the_instructions_of_a_loop)
{
	shell_ok("pitop record --settings '%s' --enable pec --set pec.perfcounter2_period=20000000 "
		 "-o run.pitop -- instructions",
		 settings_file());
	struct csv counters = report("run.pitop --view counters");
	double counted = csv_number(counters, "counter", "perfcounter2", "sum");

	cr_log_info("%.0f instructions were counted for a loop of %.0f", counted, INSTRUCTIONS);
	cr_assert_str_eq(csv_text(counters, "counter", "perfcounter2", "event"), "instructions");
	assert_near(counted, INSTRUCTIONS, INSTRUCTIONS / 100);

	struct outcome sampled = shell("pitop report run.pitop --measure counter2 --format csv");

	cr_assert_str_eq(csv_cell(csv_parse(sampled.out), 0, "function"), "run_loop");
	cr_assert(strstr(sampled.err, "samples have skid"), "%s", sampled.err);
}
