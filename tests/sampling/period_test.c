/* Drawn periods, tried on simulated loops whose true shares are plain. */
#include <criterion/criterion.h>
#include <math.h>

#include "base/clock.h"
#include "sampling/period.h"

#define PARTS 10
#define SAMPLES 5000
#define RUNS 20

/*
 * The largest error in the share of a tenth of the loop, in points of per cent. A loop that is
 * longer than the period is looked at through its remainder, which is where a short burst lies.
 */
static double worst_error(uint64_t period, uint64_t loop)
{
	uint64_t step = MAX(period, loop), circle = MIN(period, loop), place = 0;
	int hits[PARTS] = { 0 };
	double worst = 0;

	for (int i = 0; i < SAMPLES; i++) {
		place = (place + step) % circle;
		hits[place * PARTS / circle]++;
	}
	array_for_each(count, hits)
		worst = fmax(worst, fabs(100.0 * *count / SAMPLES - 100.0 / PARTS));
	return worst;
}

/* What random samples would stay within: five standard deviations of a share of a tenth. */
#define RANDOM_ERROR (5 * 100 * sqrt(0.1 * 0.9 / SAMPLES))

Test(period, of_time_is_a_little_shorter_and_spreads_over_round_loops)
{
	static const uint64_t asked_ms[] = { 1, 2, 5, 10, 250 };
	static const uint32_t rates[] = { 1,   2,   10,	 24,   30,   50,   60,	 99,	100,   120,
					  250, 997, 999, 1000, 1024, 2000, 4000, 10000, 100000 };

	for (int run = 0; run < RUNS; run++)
		array_for_each(ms, asked_ms) {
			uint64_t period = period_draw_time(*ms * NS_PER_MS, 0);

			cr_assert(period >= *ms * 959999 && period <= *ms * 985000, "%lu", period);
			array_for_each(rate, rates)
				cr_assert_lt(worst_error(period, NS_PER_SECOND / *rate),
					     RANDOM_ERROR, "%lu ns at %u Hz", period, *rate);
		}
}

Test(period, of_events_is_close_and_spreads_over_round_loops)
{
	static const uint64_t asked[] = { 1000, 2000, 10000, 65536, 1000000, 1000003 };
	static const uint64_t loops[] = {
		10, 100, 500, 1000, 1024, 4096, 100000, 1000000, 2000000
	};

	for (int run = 0; run < RUNS; run++)
		array_for_each(count, asked) {
			uint64_t period = period_draw_count(*count, 0);

			cr_assert_float_eq((double)period / (double)*count, 1, 0.05);
			array_for_each(loop, loops)
				cr_assert_lt(worst_error(period, *loop), RANDOM_ERROR,
					     "%lu in a loop of %lu", period, *loop);
		}
}

Test(period, of_a_few_events_divides_no_short_loop)
{
	cr_assert_eq(period_draw_count(1, 0), 1);
	cr_assert_eq(period_draw_count(2, 0), 1);
	cr_assert_eq(period_draw_count(7, 0), 11);
	cr_assert_eq(period_draw_count(10, 0), 11);
}

Test(period, is_never_under_the_least_and_takes_the_largest_setting)
{
	cr_assert_gt(period_draw_time(1, 10000), 10000);
	cr_assert_geq(period_draw_count(1, 6000), 6000);
	cr_assert_geq(period_draw_count(6000, 6000), 6000);
	cr_assert_float_eq((double)period_draw_count(1ULL << 62, 0) / 0x1p62, 1, 0.05);
}
