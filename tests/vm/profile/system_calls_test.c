/* What summing in the kernel is for: no reader has to keep up. */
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
