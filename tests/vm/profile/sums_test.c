/* System calls and interrupts, which the module sums up so that no reader has to keep up. */
#include <criterion/criterion.h>

#include "support/report.h"

/* perf's ring would hold less than half of their records. */
#define COPIED_BYTES 50000

Test(system_calls, are_exact_while_pitop_is_stopped)
{
	shell_ok("pitop record --backend module -o run.pitop --enable swi -- sh -c 'kill -STOP "
		 "$PPID; dd if=/dev/zero of=/dev/null bs=1 count=%d status=none; kill -CONT $PPID'",
		 COPIED_BYTES);
	struct csv calls = report("run.pitop --view syscalls");

	cr_assert_eq(csv_number(calls, "syscall", "write", "count"), COPIED_BYTES);
	cr_assert_eq(csv_number(calls, "syscall", "kill", "count"), 2);
	cr_assert_eq(csv_find(calls, "syscall", "[lost]"), -1);
}

Test(interrupts, of_the_local_timer_are_counted_and_timed)
{
	shell_ok("pitop record --backend module -o run.pitop --enable irq -- coroutines 2");
	struct csv lines = report("run.pitop --view interrupts");
	double count = csv_number(lines, "irq", "LOC", "count");
	double mean_us = 1000 * csv_number(lines, "irq", "LOC", "time_ms") / count;

	/* Each sample of the CPU load was taken in one, which is thousands of instructions. */
	cr_assert_geq(count, summary_number("run.pitop", "samples") * 0.9, "%s", lines.text);
	cr_assert(mean_us > 1 && mean_us < 500, "%s", lines.text);
}
