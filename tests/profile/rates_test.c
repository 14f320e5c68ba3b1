#include <criterion/criterion.h>

#include "base/clock.h"
#include "profile/tracks/readings.h"

Test(rates, take_no_spike_from_a_moment_at_the_end)
{
	struct track_point points[] = { { 250 * NS_PER_MS, 250 * NS_PER_MS, 500 },
					{ 500 * NS_PER_MS, 250 * NS_PER_MS, 500 },
					{ 502 * NS_PER_MS, 2 * NS_PER_MS, 130 } };
	struct track track = { .points = { points, ARRAY_SIZE(points) } };
	struct amounts amounts = track_amounts(&track, (struct interval){ 0, NS_PER_SECOND });

	cr_assert_eq(amounts.sum, 1130);
	cr_assert_float_eq(amounts.min_rate, 2000, 1e-6);
	cr_assert_float_eq(amounts.max_rate, 2500, 1e-6);
}
