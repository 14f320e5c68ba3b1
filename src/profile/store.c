/* Takes batches into a profile. profile.c has the functions that read one. */
#include "profile/store.h"

#include "base/secrets.h"
#include "profile/frames.h"
#include "profile/history/drafter.h"
#include "profile/history/history.h"
#include "profile/query/selection.h"

/* Twice the events that a perf.data file may have. */
#define MOST_MEASURES 16384

// NOLINTBEGIN(bugprone-macro-parentheses): kind is a member's name
#define APPEND_ALL(profile, batch, kind)        \
	vector_for_each(record, &(batch)->kind) \
	vector_push(&(profile)->kind, *record)

/* For the kinds whose records carry their id. */
#define SET_ALL(profile, batch, kind)                               \
	vector_for_each(record, &(batch)->kind) {                   \
		vector_extend(&(profile)->kind, record->id + 1, 0); \
		(profile)->kind.items[record->id] = *record;        \
	}
// NOLINTEND(bugprone-macro-parentheses)

void profile_init(struct profile *profile)
{
	*profile = (struct profile){ .counts = id_counts_initial(),
				     .masks = mask_cache_new(),
				     .lent_totals = memory_new(node_totals) };
	vector_push(&profile->text_of_string, intern_text(&profile->texts, ""));
	vector_extend(&profile->binaries, 1, 0);
	vector_extend(&profile->functions, 1, 0);
	vector_extend(&profile->frames, 1, 0);
	vector_extend(&profile->names, 1, 0);
	vector_extend(&profile->stacks, 1, 0);
	vector_extend(&profile->inlines, 1, 0);
	vector_extend(&profile->objects, 1, 0);
	vector_extend(&profile->wakers, 1, 0);
	duplicate_names_update(profile);
	call_tree_reset(&profile->tree);
}

void profile_free(struct profile *profile)
{
	drafter_delete(profile->drafter);
	profile->drafter = NULL;
	vector_for_each(measure, &profile->measures) {
		sample_log_free(&measure->log);
		span_index_free(&measure->index);
		vector_free(&measure->spans);
		vector_free(&measure->losses);
		live_blocks_free(&measure->live);
		heap_variance_forget_stacks(&measure->variance);
	}
	vector_for_each(track, &profile->tracks)
		vector_free(&track->points);
	intern_free(&profile->texts);
	vector_free(&profile->text_of_string);
	map64_free(&profile->masked_strings);
	vector_free(&profile->facts);
	vector_free(&profile->binaries);
	vector_free(&profile->functions);
	vector_free(&profile->frames);
	vector_free(&profile->names);
	vector_free(&profile->inlines);
	duplicate_names_free(&profile->duplicate_names);
	vector_free(&profile->stacks);
	vector_free(&profile->processes);
	vector_free(&profile->threads);
	vector_free(&profile->contexts);
	vector_free(&profile->full_contexts);
	vector_free(&profile->objects);
	vector_free(&profile->wakers);
	wait_log_free(&profile->waits);
	vector_free(&profile->own_stacks);
	vector_free(&profile->stack_depths);
	map64_free(&profile->stack_index);
	vector_free(&profile->own_contexts);
	map64_free(&profile->coarse_contexts);
	vector_free(&profile->measures);
	vector_free(&profile->states);
	vector_free(&profile->tracks);
	vector_free(&profile->marks);
	vector_free(&profile->heap_gaps);
	vector_free(&profile->allocator_roles);
	call_tree_free(&profile->tree);
	frame_views_drop_spares(profile);
	mask_cache_delete(profile->masks);
	profile->masks = NULL;
	if (profile->lent_totals)
		vector_free(profile->lent_totals);
	free(profile->lent_totals);
	profile->lent_totals = NULL;
}

struct profile *profile_new(void)
{
	struct profile *profile = memory_zeroed(1, sizeof(*profile));

	profile_init(profile);
	return profile;
}

void profile_delete(struct profile *profile)
{
	profile_free(profile);
	free(profile);
}

static void apply_strings(struct profile *profile, const struct batch *batch)
{
	vector_for_each(string, &batch->strings) {
		AUTO_FREE char *safe = text_make_safe(text_copy(*string));

		vector_push(&profile->text_of_string, intern_text(&profile->texts, safe));
	}
}

static void mask_string(struct profile *profile, uint32_t string)
{
	if (map64_get(&profile->masked_strings, string) != NO_ID)
		return;
	AUTO_FREE char *masked = secrets_mask(profile_string(profile, string));

	profile->text_of_string.items[string] = intern_text(&profile->texts, masked);
	map64_set(&profile->masked_strings, string, 1);
}

/* Version 0.1 stored command lines with their secrets. */
static void mask_commands(struct profile *profile, const struct batch *batch)
{
	vector_for_each(process, &batch->processes)
		mask_string(profile, process->command);
	vector_for_each(fact, &batch->facts)
		if (!strcmp(profile_string(profile, fact->key), FACT_TARGET))
			mask_string(profile, fact->value);
}

static void apply_code(struct profile *profile, const struct batch *batch)
{
	APPEND_ALL(profile, batch, binaries);
	APPEND_ALL(profile, batch, functions);
	vector_for_each(function, &batch->functions)
		profile->counts_unsampled |= function->naming == FUNCTION_UNSAMPLED;
	duplicate_names_update(profile);
	frames_apply(profile, batch);
}

void profile_add_context(struct profile *profile, struct context_record record)
{
	struct context context = { record.thread, (int32_t)record.cpu };

	if (memcmp(&record, &(struct context_record){ context.thread, context.cpu },
		   sizeof(record)) != 0) {
		context = (struct context){ record.thread, (int32_t)profile->full_contexts.count,
					    true };
		vector_push(&profile->full_contexts, record);
	}
	vector_push(&profile->contexts, context);
}

static void apply_measuring(struct measure *measure, const struct measuring_record *change)
{
	struct interval *last = measure->spans.count ? vector_last(&measure->spans) : NULL;
	bool was_on = last && last->to == LONGEST_RUN;

	if (change->on && !was_on)
		vector_push(
			&measure->spans,
			(struct interval){ MAX(change->time, last ? last->to : 0), LONGEST_RUN });
	else if (!change->on && was_on)
		last->to = MAX(change->time, last->from);
}

void measure_add_sample(struct measure *measure, uint64_t time, struct sample_key what,
			uint64_t weight)
{
	uint64_t earliest = coarse_time_end(&measure->log.coarse);

	time = MAX(time, earliest);
	if (measure->record.is_span)
		span_index_add(&measure->index, &measure->log,
			       (struct interval){ time - MIN(weight, time - earliest), time },
			       what);
	else
		sample_log_add(&measure->log, time, what, weight);
}

/* In a loop of its own, whose waits for memory the processor can overlap. */
static struct sample_key *find_keys(struct profile *profile, const struct batch *batch)
{
	const struct sample_record *samples = batch->samples.items;
	struct sample_key *keys = memory_resize(NULL, batch->samples.count, sizeof(*keys));

	for (size_t i = 0; i < batch->samples.count; i++)
		keys[i] = profile_own_key(profile, samples[i].context, samples[i].stack);
	return keys;
}

static void apply_sample(struct measure *measure, const struct sample_record *sample,
			 struct sample_key what, struct call_node node)
{
	uint64_t weight = sample->weight;

	if (measure->record.heap == HEAP_LIVE)
		return;
	if (node.unsampled) {
		measure->totals.unsampled += weight;
		sample_log_add_unsampled(&measure->log,
					 MAX(sample->time, coarse_time_end(&measure->log.coarse)),
					 what, weight);
		return;
	}
	measure->totals.sampled += weight;
	if (node.truncated)
		amount_add(&measure->totals.truncated, (struct amount){ 1, weight });
	measure_add_sample(measure, sample->time, what, weight);
}

static bool describes(const struct wait_record *record, const struct sample_record *sample)
{
	return record->time == sample->time && record->measure == sample->measure &&
	       record->context == sample->context;
}

static void apply_samples(struct profile *profile, const struct batch *batch)
{
	vector_for_each(record, &batch->measures) {
		bool is_runnable = !strcmp(profile_string(profile, record->name), RUNNABLE_MEASURE);

		vector_push(&profile->measures,
			    (struct measure){ .record = *record,
					      .state = is_runnable ? OFF_CPU_RUNNABLE :
								     OFF_CPU_BLOCKED });
		profile->has_spans |= record->is_span;
	}
	vector_for_each(change, &batch->measurings)
		apply_measuring(&profile->measures.items[change->measure], change);
	vector_for_each(opening, &batch->openings) {
		struct measure *measure = &profile->measures.items[opening->measure];
		struct sample_key what = profile_own_key(profile, opening->context, opening->stack);

		span_index_open(&measure->index, &measure->log, opening->time, what);
		wait_log_see(&profile->waits, profile_context(profile, what.context).thread,
			     (struct interval){ opening->time, opening->time + 1 });
	}
	AUTO_FREE struct sample_key *keys = find_keys(profile, batch);
	size_t waits = 0;

	vector_for_each(sample, &batch->samples) {
		struct measure *measure = &profile->measures.items[sample->measure];
		size_t at = sample - batch->samples.items;

		if (at + LOOK_AHEAD < batch->samples.count) {
			sample_log_prefetch(&measure->log, keys[at + LOOK_AHEAD]);
			memory_prefetch(&profile->tree.nodes.items[keys[at + LOOK_AHEAD].stack]);
		}
		profile->end_time = MAX(profile->end_time, sample->time + 1);
		if (measure->record.is_span) {
			bool has_record = waits < batch->waits.count &&
					  describes(&batch->waits.items[waits], sample);

			waits_apply(profile, sample, keys[at],
				    has_record ? &batch->waits.items[waits++] : NULL);
			continue;
		}
		struct call_node node = profile->tree.nodes.items[keys[at].stack];

		apply_sample(measure, sample, keys[at], node);
		if (profile->has_spans && !node.unsampled)
			wait_log_see(&profile->waits,
				     profile_context(profile, keys[at].context).thread,
				     (struct interval){ sample->time, sample->time + 1 });
	}
	wait_log_settle(&profile->waits, !batch->last);
	vector_for_each(loss, &batch->losses) {
		vector_push(&profile->measures.items[loss->measure].losses, *loss);
		profile->end_time = MAX(profile->end_time, loss->time + 1);
	}
}

/* They are kept as one stretch of coarse time, which no interval divides. */
static void apply_sums(struct profile *profile, const struct batch *batch)
{
	vector_for_each(sum, &batch->sums) {
		struct measure *measure = &profile->measures.items[sum->measure];
		struct sample_log *log = &measure->log;
		struct sample_key what = profile_own_key(profile, sum->context, sum->stack);
		struct call_node node = profile_node(profile, what.stack);
		struct amount amount = { node.unsampled ? 0 : sum->count, sum->weight };

		if (!measure->record.lacks_times || measure->record.is_span ||
		    measure->record.heap || log->samples.count != log->coarse.amounts.count)
			continue;
		if (!log->coarse.borders.count)
			vector_push(&log->coarse.borders, MAX(batch->end_time, 1));
		*(node.unsampled ? &measure->totals.unsampled : &measure->totals.sampled) +=
			sum->weight;
		if (node.truncated)
			amount_add(&measure->totals.truncated, amount);
		sample_log_add_sum(log, 0, sample_log_key(log, what), amount);
	}
}

static void add_label(struct series_description *description, const char *key, const char *value)
{
	array_for_each(label, description->labels) {
		if (!label->key) {
			*label = (struct series_label){ key, value };
			return;
		}
	}
}

static void apply_tracks(struct profile *profile, const struct batch *batch)
{
	vector_for_each(series, &batch->series)
		vector_push(
			&profile->tracks,
			(struct track){ profile_string(profile, series->sampler),
					{ profile_string(profile, series->name),
					  profile_string(profile, series->unit), series->kind } });
	vector_for_each(label, &batch->labels)
		add_label(&profile->tracks.items[label->series].description,
			  profile_string(profile, label->key),
			  profile_string(profile, label->value));
	vector_for_each(point, &batch->points) {
		struct track *track = &profile->tracks.items[point->series];
		uint64_t time = point->time;

		if (track->points.count)
			time = MAX(time, vector_last(&track->points)->time);
		vector_push(&track->points,
			    (struct track_point){ time, point->span, point->value });
		profile->end_time = MAX(profile->end_time, time + 1);
	}
}

/* Its ids must have been checked. */
static struct error *add_depths(struct profile *profile, const struct batch *batch)
{
	const struct stack_record *stacks = batch->stacks.items;
	size_t known = profile->stack_depths.count, count = batch->stacks.count;
	uint64_t first = profile->forgotten_stacks + 1;

	vector_reserve(&profile->stack_depths, known + count);
	uint16_t *depths = profile->stack_depths.items;

	for (size_t i = 0; i < count; i++) {
		uint32_t later = stacks[MIN(i + 4 * LOOK_AHEAD, count - 1)].parent;
		uint16_t depth =
			stacks[i].parent == EMPTY_STACK ? 0 : depths[stacks[i].parent - first];

		memory_prefetch(&depths[MIN(later - first, known)]);
		if (depth == DEEPEST_STACK)
			return error_new("one of its stacks has more than %s frames",
					 text_grouped(DEEPEST_STACK).text);
		depths[known + i] = depth + 1;
	}
	profile->stack_depths.count += count;
	return NULL;
}

static struct error *check_batch(struct profile *profile, const struct batch *batch)
{
	struct id_counts counts = profile->counts;

	vector_for_each(string, &batch->strings)
		if (strnlen(*string, LONGEST_STRING + 1) > LONGEST_STRING)
			return error_new("one of its texts is longer than %s bytes",
					 text_grouped(LONGEST_STRING).text);
	if (counts.of[SECTION_MEASURES] + batch->measures.count > MOST_MEASURES)
		return error_new("it has more than %s measures", text_grouped(MOST_MEASURES).text);
	vector_for_each(sample, &batch->samples)
		if (sample->stack == EMPTY_STACK)
			return error_new("one of its samples has no stack");
	vector_for_each(opening, &batch->openings)
		if (opening->stack == EMPTY_STACK)
			return error_new("one of its waits has no stack");
	vector_for_each(sum, &batch->sums)
		if (sum->stack == EMPTY_STACK)
			return error_new("one of its sums has no stack");
	TRY(heap_check(profile, batch));
	TRY(schema_check(batch, &counts));
	TRY(add_depths(profile, batch));
	profile->counts = counts;
	return NULL;
}

struct error *profile_apply(struct profile *profile, const struct batch *batch)
{
	history_finish_coarsening(profile);
	TRY(check_batch(profile, batch));
	apply_strings(profile, batch);
	mask_commands(profile, batch);
	APPEND_ALL(profile, batch, facts);
	apply_code(profile, batch);
	SET_ALL(profile, batch, processes)
	SET_ALL(profile, batch, threads)
	APPEND_ALL(profile, batch, objects);
	APPEND_ALL(profile, batch, wakers);
	vector_for_each(context, &batch->contexts) {
		vector_push(&profile->own_contexts, profile->contexts.count);
		profile_add_context(profile, *context);
	}
	apply_samples(profile, batch);
	apply_sums(profile, batch);
	heap_apply(profile, batch);
	if (batch->forgets_stacks) {
		profile->forgotten_stacks = profile->counts.forgotten_stacks;
		profile->loose_stacks += profile->own_stacks.count;
		vector_free(&profile->own_stacks);
		vector_free(&profile->stack_depths);
	}
	APPEND_ALL(profile, batch, states);
	apply_tracks(profile, batch);
	APPEND_ALL(profile, batch, marks);
	vector_for_each(origin, &batch->origins)
		profile->started = origin->time_of_day;
	profile->end_time = MAX(profile->end_time, batch->end_time);
	profile->finished = batch->last;
	profile->revision++;
	if (profile->history_budget && !profile->finished)
		history_keep_within(profile, profile->history_budget);
	return NULL;
}

void profile_add_mark(struct profile *profile, uint64_t time)
{
	vector_push(&profile->marks, (struct mark_record){ time });
}
