#include "support/truth.h"

#include <criterion/criterion.h>
#include <fnmatch.h>
#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "support/process.h"

#define FALSE_ALARM_CHANCE 1e-6

/* A Poisson count is a binomial one whose share is this small. */
#define POISSON_SHARE 1e-3

struct truth truth_take(void)
{
	struct truth truth = { scratch_read(scratch_path(TRUTH_FILE), NULL) };

	cr_assert_str_not_empty(truth.text, "no program has measured itself");
	cr_assert_eq(truncate(scratch_path(TRUTH_FILE), 0), 0);
	return truth;
}

/* A line is a figure, a name and nanoseconds. Returns NAN if none matches. */
static double matching_ms(struct truth truth, const char *figure, const char *name)
{
	const char *pattern = scratch_text("%s %s *", figure, name);
	char *rest = scratch_text("%s", truth.text);
	double sum = 0;
	bool found = false;

	for (const char *line; (line = strsep(&rest, "\n"));) {
		if (!fnmatch(pattern, line, 0)) {
			sum += strtod(strrchr(line, ' '), NULL) / NS_PER_MS;
			found = true;
		}
	}
	return found ? sum : NAN;
}

static double sum_ms(struct truth truth, const char *figure, const char *names)
{
	char *rest = scratch_text("%s", names);
	double sum = 0;

	for (const char *name; (name = strsep(&rest, " "));) {
		sum += matching_ms(truth, figure, name);
		cr_assert(!isnan(sum), "no %s time of %s in:\n%.900s", figure, name, truth.text);
	}
	return sum;
}

struct range truth_cpu_ms(struct truth truth, const char *names)
{
	double cpu = sum_ms(truth, "cpu", names);

	return (struct range){ cpu, fmax(cpu, sum_ms(truth, "on_cpu", names)) };
}

struct range truth_total_ms(struct truth truth, const char *names)
{
	struct range total = truth_cpu_ms(truth, names);
	char *rest = scratch_text("%s", names);

	if (has_right(RIGHT_KERNEL))
		return total;
	for (const char *name; (name = strsep(&rest, " "));) {
		double self = matching_ms(truth, "self", name);

		if (self > 0)
			total.least -= fmax(matching_ms(truth, "cpu", name) - self, 0);
	}
	return total;
}

struct range truth_self_ms(struct truth truth, const char *names)
{
	double self = sum_ms(truth, "self", names);

	cr_assert_gt(self, 0, "%s did not time its own spinning", names);
	return (struct range){ self, truth_cpu_ms(truth, names).most };
}

double truth_user_ms(struct truth truth)
{
	return sum_ms(truth, "user", "process");
}

double truth_system_ms(struct truth truth)
{
	return sum_ms(truth, "system", "process");
}

struct range truth_process_ms(struct truth truth)
{
	double charged = truth_user_ms(truth) + truth_system_ms(truth);
	double taken = matching_ms(truth, "on_cpu", "*") - matching_ms(truth, "cpu", "*");

	/* fmax() passes over the NAN of a program that has no stretches. */
	return (struct range){ charged, charged + fmax(taken, 0) };
}

struct range truth_total_pct(struct truth truth, const char *names)
{
	return range_pct(truth_total_ms(truth, names), truth_process_ms(truth));
}

struct range truth_self_pct(struct truth truth, const char *names)
{
	return range_pct(truth_self_ms(truth, names), truth_process_ms(truth));
}

struct range range_pct(struct range part, struct range whole)
{
	return (struct range){ 100 * part.least / whole.most, 100 * part.most / whole.least };
}

static double binomial_chance(double hits, double tries, double share)
{
	return exp(lgamma(tries + 1) - lgamma(hits + 1) - lgamma(tries - hits + 1) +
		   hits * log(share) + (tries - hits) * log1p(-share));
}

/* Gathers outcomes, nearest to the mean first, until the rest are rare enough. */
static double binomial_distance(double tries, double share)
{
	double mean = tries * share, below = floor(mean), above = below + 1, distance = 0;

	cr_assert(tries >= 1 && share > 0 && share < 1, "%g of %g is no sample", share, tries);
	for (double rest = 1; rest > FALSE_ALARM_CHANCE && (below >= 0 || above <= tries);) {
		bool take_below = above > tries || (below >= 0 && mean - below < above - mean);
		double hits = take_below ? below-- : above++;

		rest -= binomial_chance(hits, tries, share);
		distance = fabs(hits - mean);
	}
	return distance;
}

double share_tolerance(double share_pct, double samples)
{
	return 100 * binomial_distance(round(samples), share_pct / 100) / round(samples);
}

double count_tolerance(double samples)
{
	return binomial_distance(round(samples / POISSON_SHARE), POISSON_SHARE);
}

double spin_tolerance(double samples)
{
	return binomial_distance(round(samples), 0.5);
}

double sliced_share_tolerance(double share_pct, double samples)
{
	return share_tolerance(share_pct, samples) / sqrt(6);
}

void check_within(double value, struct range range, double tolerance, const char *what, int line)
{
	cr_assert(value >= range.least - tolerance && value <= range.most + tolerance,
		  "line %d: %s is %g, not within %g of %g to %g", line, what, value, tolerance,
		  range.least, range.most);
}
