/* System calls and interrupts, which the module sums up so that no reader has to keep up. */
#include <criterion/criterion.h>

#include "base/common.h"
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

#define READ_TIMER "grep LOC: /proc/interrupts"

Test(interrupts, of_the_local_timer_are_counted_and_timed)
{
	/* The kernel's own count: before pitop, before and after the program, and after pitop. */
	const char *text = shell_ok(
		READ_TIMER "; pitop record --backend module -o run.pitop --enable irq -- "
			   "sh -c '" READ_TIMER "; coroutines 2; " READ_TIMER "' && " READ_TIMER);
	double readings[4];

	array_for_each(reading, readings) {
		text = strstr(text, "LOC:") + strlen("LOC:");
		*reading = strtod(text, NULL);
	}
	struct csv lines = report("run.pitop --view interrupts");
	double count = csv_number(lines, "irq", "LOC", "count");
	double mean_us = 1000 * csv_number(lines, "irq", "LOC", "time_ms") / count;

	cr_assert_geq(count, readings[2] - readings[1], "%s", lines.text);
	cr_assert_leq(count, readings[3] - readings[0], "%s", lines.text);
	/* Most of them take a sample, which is thousands of instructions. */
	cr_assert(mean_us > 1 && mean_us < 500, "%s", lines.text);
}
