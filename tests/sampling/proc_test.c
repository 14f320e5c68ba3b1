#include <criterion/criterion.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/proc.h"

/* The kernel adds a time namespace's offset to an unsigned number, and then divides it. */
Test(proc, a_process_that_is_older_than_its_readers_boot_is_not_taken_for_new)
{
	uint64_t tick = NS_PER_SECOND / sysconf(_SC_CLK_TCK);
	struct proc_stat stat = { .start_ticks = (0 - 5 * NS_PER_SECOND) / tick };
	uint64_t now = clock_now(), uptime = clock_read(CLOCK_BOOTTIME);
	uint64_t start = proc_start_time(&stat);

	cr_assert_geq(clock_now() - start, MIN(uptime, now));
}
