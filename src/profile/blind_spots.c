#include "profile/blind_spots.h"

#include "base/clock.h"
#include "profile/query/unsampled.h"
#include "profile/store.h"

#define MOST_PERCENT 2.0
#define LEAST_TIME (20 * NS_PER_MS)
#define LEAST_SAMPLES 20 /* of a measure that is not time */

const char *const blind_spot_fact_keys[BLIND_SPOT_FACT_COUNT] = {
	[BLIND_SPOT_UNSAMPLED] = FACT_UNSAMPLED,
	[BLIND_SPOT_STACKS_CUT] = FACT_STACKS_CUT,
	[BLIND_SPOT_BACKEND] = FACT_BACKEND,
	[BLIND_SPOT_KERNEL_TIME] = FACT_KERNEL_TIME,
	[BLIND_SPOT_KERNEL_FRAMES] = FACT_KERNEL_FRAMES,
};

static bool is_large_share(uint64_t part, uint64_t whole)
{
	return 100 * (double)part > MOST_PERCENT * (double)whole;
}

/* How long the measure was sampled in the interval while the function call sampler was off. */
static uint64_t time_without_stacks(const struct profile *profile, const struct measure *measure,
				    struct interval interval)
{
	uint64_t time = 0, off_since = interval.from;
	bool is_on = false;

	vector_for_each(state, &profile->states) {
		if (strcmp(profile_string(profile, state->sampler), "gfc") != 0)
			continue;
		uint64_t now = MIN(MAX(state->time, off_since), interval.to);

		if (!is_on)
			time += measure_time_on(measure, (struct interval){ off_since, now });
		is_on = state->state == STATE_ON;
		off_since = now;
	}
	return is_on ? time :
		       time + measure_time_on(measure, (struct interval){ off_since, interval.to });
}

static struct blind_spots spots_of(const struct profile *profile, const struct measure *measure,
				   struct interval interval, struct measure_totals totals)
{
	const char *name = profile_string(profile, measure->record.name);
	struct unsampled of_series = unsampled_in(profile, measure, interval);

	return (struct blind_spots){
		.measure = name,
		.is_time = measure->record.is_time,
		.is_span = measure->record.is_span,
		.is_counted = of_series.counted || totals.unsampled ||
			      (profile->counts_unsampled && !strcmp(name, CPU_MEASURE)),
		.all = of_series.counted ?: totals.sampled + totals.unsampled,
		.unsampled = of_series.counted ? of_series.missing : totals.unsampled,
		.listed = totals.sampled + totals.unsampled,
		.sampled = totals.sampled,
		.truncated = totals.truncated,
		.has_losses = measure_losses(measure, interval).lost,
		.has_stacks = profile_sampler_state_in(profile, "gfc", interval).state == STATE_ON,
		.stacks_were_off = is_large_share(time_without_stacks(profile, measure, interval),
						  measure_time_on(measure, interval)),
	};
}

struct blind_spots blind_spots_of_selection(const struct selection *selection)
{
	const struct profile *profile = selection->profile;

	if (selection->measure == NO_ID)
		return (struct blind_spots){ "" };
	return spots_of(profile, &profile->measures.items[selection->measure], selection->interval,
			selection->totals);
}

struct blind_spots blind_spots_of_run(const struct profile *profile, const struct measure *measure)
{
	struct measure_totals totals = measure->totals;

	vector_for_each(span, &measure->index.open) {
		uint64_t elapsed = profile->end_time - MIN(span->start, profile->end_time);
		uint32_t stack = measure->log.keys.items[span->key].stack;

		totals.sampled += elapsed;
		if (profile_node(profile, stack).truncated)
			amount_add(&totals.truncated, (struct amount){ 1, elapsed });
	}
	return spots_of(profile, measure, profile_whole_run(profile), totals);
}

bool blind_spots_much_unsampled(const struct blind_spots *spots)
{
	return spots->is_time && spots->unsampled >= LEAST_TIME &&
	       is_large_share(spots->unsampled, spots->all);
}

bool blind_spots_much_truncated(const struct blind_spots *spots)
{
	return spots->has_stacks && is_large_share(spots->truncated.weight, spots->sampled) &&
	       (spots->is_time ? spots->truncated.weight >= LEAST_TIME :
				 spots->truncated.samples >= LEAST_SAMPLES);
}

struct blind_spot_facts blind_spot_facts_of(const struct profile *profile)
{
	struct blind_spot_facts facts;

	for (size_t i = 0; i < BLIND_SPOT_FACT_COUNT; i++)
		facts.of[i] = profile_fact(profile, blind_spot_fact_keys[i]);
	return facts;
}

const char *blind_spots_why_unsampled(const struct blind_spot_facts *facts)
{
	if (*facts->of[BLIND_SPOT_UNSAMPLED])
		return facts->of[BLIND_SPOT_UNSAMPLED];
	if (*facts->of[BLIND_SPOT_KERNEL_FRAMES])
		return "what threads used after their last sample, which is all of it for a very "
		       "short process; record with perf, as root, to see more of it";
	if (*facts->of[BLIND_SPOT_KERNEL_TIME])
		return "time in the kernel, which needs root, or threads that end within one "
		       "period";
	return "threads that end within one period, which only -a samples; the switches of threads "
	       "that sleep very often; or time that a virtual machine's host took";
}

const char *blind_spots_why_truncated(const struct blind_spots *spots,
				      const struct blind_spot_facts *facts)
{
	if (spots->stacks_were_off)
		return "the gfc sampler was off for part of the time; choose an interval in which "
		       "it was on";
	if (!strcmp(facts->of[BLIND_SPOT_BACKEND], IMPORTED))
		return "perf recorded too little of each stack, or a binary is missing here; "
		       "record with perf record --call-graph dwarf,65528";
	if (!strcmp(spots->measure, RUNNABLE_MEASURE) &&
	    spots->truncated.weight == spots->sampled &&
	    (*facts->of[BLIND_SPOT_KERNEL_TIME] || *facts->of[BLIND_SPOT_KERNEL_FRAMES]))
		return "the kernel says how long a thread waited for a CPU, but only root's perf "
		       "back "
		       "end sees where";
	if (*facts->of[BLIND_SPOT_STACKS_CUT])
		return facts->of[BLIND_SPOT_STACKS_CUT];
	if (spots->is_span && spots->has_losses)
		return "records were lost, as when pitop is suspended or starved, and the stacks "
		       "of those waits with them";
	if (spots->is_span)
		return "of a thread that was blocked before pitop saw it, only some registers can "
		       "be read; as root, a wait that begins during the recording has its whole "
		       "stack";
	return "a stack is deeper than its copy, or passes through code that cannot be unwound; "
	       "the callees of [truncated] show where, and -fno-omit-frame-pointer can help";
}

/* A share just over the limit does not read as the limit itself. */
static int decimals_of(double percent)
{
	return percent < 10;
}

static char *unsampled_warning(const struct blind_spots *spots,
			       const struct blind_spot_facts *facts)
{
	double percent = cell_percent(spots->unsampled, spots->all).real;

	if (!blind_spots_much_unsampled(spots))
		return NULL;
	return text_format("%s ms (%.*f%%) of the CPU time is in no sample: %s",
			   text_grouped(spots->unsampled / NS_PER_MS).text, decimals_of(percent),
			   percent, blind_spots_why_unsampled(facts));
}

static char *truncated_warning(const struct blind_spots *spots,
			       const struct blind_spot_facts *facts)
{
	double percent = cell_percent(spots->truncated.weight, spots->sampled).real;

	if (!blind_spots_much_truncated(spots))
		return NULL;
	AUTO_FREE char *what = !strcmp(spots->measure, CPU_MEASURE) ?
				       text_copy("the sampled CPU time") :
			       !strcmp(spots->measure, WAIT_MEASURE) ?
				       text_copy("the blocked time") :
				       text_format("the measure %s", spots->measure);

	return text_format(
		"%.*f%% of %s has [truncated] stacks, so callers' totals are too low: %s",
		decimals_of(percent), percent, what, blind_spots_why_truncated(spots, facts));
}

void blind_spots_add_warnings(const struct blind_spots *spots, const struct blind_spot_facts *facts,
			      text_list *warnings)
{
	char *found[] = { unsampled_warning(spots, facts), truncated_warning(spots, facts) };

	array_for_each(warning, found)
		if (*warning)
			vector_push(warnings, *warning);
}
