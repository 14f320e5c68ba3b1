#include "profile/heap/heap.h"

#include <math.h>

#include "profile/store.h"
#include "profile/tracks/readings.h"

/* Samplers that are stopped together stop within this time of each other. */
#define STOP_SLACK (100 * NS_PER_MS)
/* A gap that has not ended is prolonged more often than this. */
#define GAP_PERIOD (500 * NS_PER_MS)

uint32_t heap_find_measure(const struct profile *profile, enum heap_measure kind)
{
	return profile->heap_measures[kind] - 1;
}

struct error *heap_check(const struct profile *profile, const struct batch *batch)
{
	uint64_t last = profile->last_block;

	vector_for_each(block, &batch->blocks) {
		if (block->stack == EMPTY_STACK)
			return error_new("one of its allocations has no stack");
		if (block->id <= last)
			return error_new("the ids of its allocations do not rise");
		last = block->id;
	}
	vector_for_each(measure, &batch->measures)
		if (measure->heap && (measure->is_time || measure->is_span))
			return error_new("one of its measures is both of memory and of time");
	return NULL;
}

static void add_block(struct profile *profile, const struct block_record *block,
		      enum heap_measure kind)
{
	struct measure *measure = profile_measure(profile, heap_find_measure(profile, kind));
	struct sample_key what = profile_own_key(profile, block->context, block->stack);
	uint64_t weight = kind == HEAP_ALLOCATIONS ? block->count : block->bytes;

	if (!measure)
		return;
	measure->totals.sampled += weight;
	if (profile_node(profile, what.stack).truncated)
		amount_add(&measure->totals.truncated, (struct amount){ 1, weight });
	heap_variance_add(&measure->variance, what.stack, weight,
			  kind == HEAP_ALLOCATIONS ? 1 : block->size);
	if (kind != HEAP_LIVE) {
		measure_add_sample(measure, block->time, what, weight);
		return;
	}
	measure->log.count++;
	live_blocks_add(&measure->live, block->id,
			(struct heap_piece){ block->time, block->bytes, block->count,
					     sample_log_key(&measure->log, what), 1 });
}

/* A lost block is missing from all three measures. */
static void share_loss(struct profile *profile, const struct loss_record *loss)
{
	for (int kind = HEAP_ALLOCATED;
	     profile->measures.items[loss->measure].record.heap && kind < HEAP_MEASURE_COUNT;
	     kind++) {
		uint32_t id = heap_find_measure(profile, kind);

		if (id != NO_ID && id != loss->measure)
			vector_push(&profile->measures.items[id].losses, *loss);
	}
}

static struct interval stretch_of(const struct heap_gap_record *gap)
{
	return (struct interval){ gap->time - MIN(gap->length, gap->time), gap->time + 1 };
}

/* A gap that lasts is recorded piece by piece. */
static void add_gap(struct profile *profile, const struct heap_gap_record *gap)
{
	struct heap_gap_record *last =
		profile->heap_gaps.count ? vector_last(&profile->heap_gaps) : NULL;

	if (!last || last->reason != gap->reason ||
	    !interval_overlap(stretch_of(last), stretch_of(gap))) {
		vector_push(&profile->heap_gaps, *gap);
		return;
	}
	uint64_t from = MIN(stretch_of(last).from, stretch_of(gap).from);

	last->time = MAX(last->time, gap->time);
	last->length = last->time - from;
}

void heap_apply(struct profile *profile, const struct batch *batch)
{
	for (size_t id = profile->measures.count - batch->measures.count;
	     id < profile->measures.count; id++)
		profile->heap_measures[profile->measures.items[id].record.heap] = id + 1;
	uint32_t live_id = heap_find_measure(profile, HEAP_LIVE);
	struct measure *live = profile_measure(profile, live_id);

	vector_for_each(block, &batch->blocks) {
		for (int kind = HEAP_ALLOCATED; kind < HEAP_MEASURE_COUNT; kind++)
			add_block(profile, block, kind);
		profile->last_block = block->id;
		profile->end_time = MAX(profile->end_time, block->time + 1);
	}
	vector_for_each(loss, &batch->losses)
		share_loss(profile, loss);
	if (!live)
		return;
	vector_for_each(freed, &batch->frees) {
		live_blocks_free_part(&live->live, freed);
		profile->end_time = MAX(profile->end_time, freed->time + 1);
	}
	uint64_t unknown_until = 0;

	vector_for_each(gap, &batch->heap_gaps) {
		add_gap(profile, gap);
		unknown_until = MAX(unknown_until, gap->time);
	}
	/* A sampler that starts again knows nothing of the blocks from before. */
	vector_for_each(change, &batch->measurings)
		if (change->measure == live_id && change->on && live->spans.count > 1)
			unknown_until = MAX(unknown_until, change->time);
	if (unknown_until)
		live_blocks_abandon(&live->live, unknown_until);
}

static const struct heap_gap_record *first_gap(const struct profile *profile,
					       struct interval interval)
{
	vector_for_each(gap, &profile->heap_gaps)
		if (interval_overlap(stretch_of(gap), interval))
			return gap;
	return NULL;
}

bool heap_has_gap(const struct profile *profile, struct interval interval)
{
	return first_gap(profile, interval);
}

/* When the sampler first stopped in the interval while the run was sampled on; or TIME_NEVER. */
static uint64_t first_stop(const struct profile *profile, const struct measure *live,
			   struct interval interval)
{
	uint64_t end = 0;

	vector_for_each(measure, &profile->measures)
		if (measure->spans.count)
			end = MAX(end, MIN(measure_sampled_until(measure), interval.to));
	vector_for_each(span, &live->spans) {
		bool restarts = span != vector_last(&live->spans) && span[1].from < interval.to;

		if (span->to > interval.from && (restarts || span->to + STOP_SLACK < end))
			return span->to;
	}
	return TIME_NEVER;
}

static double seconds_before(uint64_t time)
{
	return floor(clock_seconds(time) * 100) / 100;
}

static const char *advice_around(const struct profile *profile, const struct measure *live,
				 struct interval gap)
{
	bool has_before = live->spans.count && live->spans.items[0].from + STOP_SLACK < gap.from;
	bool has_after = gap.to + GAP_PERIOD < MIN(measure_sampled_until(live), profile->end_time);

	if (has_before)
		return has_after ? ". Choose an interval before or after that" :
				   ". Choose an interval before that";
	return has_after ? ". Choose an interval after that" :
			   ". The measure allocated needs no frees";
}

char *heap_why_unknown(const struct profile *profile, const struct measure *live,
		       struct interval interval)
{
	const struct heap_gap_record *gap = first_gap(profile, interval);
	uint64_t stop = first_stop(profile, live, interval);

	if (gap && stretch_of(gap).from <= stop)
		return text_format("live is unavailable: frees may have been missed from %.2f to "
				   "%.2f s, since %s%s",
				   seconds_before(stretch_of(gap).from),
				   seconds_before(gap->time) + 0.01,
				   profile_string(profile, gap->reason),
				   advice_around(profile, live, stretch_of(gap)));
	if (stop == TIME_NEVER)
		return NULL;
	struct state_record state =
		profile_sampler_state_in(profile, profile_string(profile, live->record.sampler),
					 (struct interval){ stop + STOP_SLACK, stop + STOP_SLACK });
	bool has_failed = state.state == STATE_UNAVAILABLE;

	return text_format(
		"live is unavailable: the sampler stopped at %.2f s, and missed the frees after "
		"that. Choose an interval that ends by then%s%s",
		seconds_before(stop), has_failed ? ". Why it stopped: " : "",
		has_failed ? profile_string(profile, state.detail) : "");
}

void heap_add_notes(const struct profile *profile, const struct measure *measure,
		    struct interval interval, text_list *notes)
{
	const char *sampler = profile_string(profile, measure->record.sampler);
	struct state_record state = profile_sampler_state_in(
		profile, sampler, (struct interval){ interval.to, interval.to });
	char *note = measure->record.note ?
			     text_copy(profile_string(profile, measure->record.note)) :
			     NULL;

	profile_for_each_track(track, profile) {
		struct amounts cost = track_is(track, sampler, "probe_time") ?
					      track_amounts(track, interval) :
					      (struct amounts){ 0 };

		if (note && cost.covered)
			text_append(&note, " cost %.1f%%",
				    cell_percent(cost.sum, cost.covered).real);
	}
	if (state.state == STATE_UNAVAILABLE)
		vector_push(notes, text_format("the sampler stopped at %.2f s: %s",
					       seconds_before(state.time),
					       profile_string(profile, state.detail)));
	sampler_add_caveats(profile, sampler, interval, notes);
	if (note)
		vector_push(notes, note);
}

void heap_count_live(struct measure *live, struct interval interval, tally_entries *result)
{
	live_blocks_tally(&live->live, &live->log, interval, false, result);
}

double heap_measure_variance(const struct measure *measure, uint32_t stack, uint64_t weight)
{
	return heap_variance_of(&measure->variance, stack, weight);
}
