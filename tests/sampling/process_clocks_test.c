#include <criterion/criterion.h>
#include <unistd.h>

#include "base/clock.h"
#include "programs/burn.h"
#include "sampling/process_clocks.h"

Test(process_clocks, count_a_process_from_when_it_is_listed_until_it_no_longer_is)
{
	id_vector self = { (uint32_t[]){ getpid() }, 1 }, none = { 0 };
	struct process_clocks clocks = { 0 };

	burn_ms(20);
	uint64_t before = clock_read(CLOCK_PROCESS_CPUTIME_ID);

	cr_assert_eq(process_clocks_advance(&clocks, &self), 0);
	burn_ms(20);
	uint64_t used = process_clocks_advance(&clocks, &self);

	burn_ms(20);
	used += process_clocks_advance(&clocks, &none);
	cr_assert_geq(used, 40 * NS_PER_MS);
	cr_assert_leq(used, clock_read(CLOCK_PROCESS_CPUTIME_ID) - before);
	cr_assert_eq(process_clocks_advance(&clocks, &none), 0);
	process_clocks_free(&clocks);
}

static uint64_t reconcile_ms(struct process_clocks *clocks, uint64_t scheduler, uint64_t perf)
{
	return process_clocks_reconcile(clocks, scheduler * NS_PER_MS, perf * NS_PER_MS) /
	       NS_PER_MS;
}

Test(process_clocks, add_what_perf_lacks_but_not_a_tick_that_came_late)
{
	struct process_clocks clocks = { 0 };

	for (int i = 0; i < 100; i++)
		cr_assert_eq(reconcile_ms(&clocks, i % 2 ? 504 : 496, 500), 500);
	cr_assert_eq(reconcile_ms(&clocks, 200, 100), 200);
	/* An hour of processes that were too short to be read hides no more than some ticks. */
	cr_assert_eq(reconcile_ms(&clocks, 0, 3600000), 3600000);
	cr_assert_eq(reconcile_ms(&clocks, 100000, 0), 100000 - 10 * sysconf(_SC_NPROCESSORS_ONLN));
}
