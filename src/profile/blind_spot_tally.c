#include "profile/blind_spot_tally.h"

static void note_facts(struct blind_spot_tally *tally, const struct batch *batch,
		       const struct intern_pool *strings)
{
	vector_extend(&tally->facts, BLIND_SPOT_FACT_COUNT, 0);
	vector_for_each(fact, &batch->facts) {
		for (size_t i = 0; i < BLIND_SPOT_FACT_COUNT; i++) {
			if (strcmp(intern_get(strings, fact->key), blind_spot_fact_keys[i]) != 0)
				continue;
			free(tally->facts.items[i]);
			tally->facts.items[i] =
				text_make_safe(text_copy(intern_get(strings, fact->value)));
		}
	}
	vector_for_each(state, &batch->states)
		if (state->state == STATE_ON && !strcmp(intern_get(strings, state->sampler), "gfc"))
			tally->has_stacks = true;
}

static void note_measures(struct blind_spot_tally *tally, const struct batch *batch,
			  const struct intern_pool *strings)
{
	vector_for_each(record, &batch->measures)
		if (tally->ids.measure_count++ == tally->measures.count)
			vector_push(&tally->measures,
				    (struct tallied_measure){
					    text_copy(intern_get(strings, record->name)),
					    record->is_time, record->is_span,
					    record->heap == HEAP_ALLOCATED });
}

static bool has(const struct map64 *set, uint32_t id)
{
	return map64_get(set, id) != NO_ID;
}

static bool is_truncated(const struct tallied_ids *ids, uint32_t stack)
{
	size_t at = stack - ids->forgotten_stacks - 1;

	return stack != EMPTY_STACK && at / CHAR_BIT < ids->truncated.count &&
	       ids->truncated.items[at / CHAR_BIT] >> at % CHAR_BIT & 1;
}

static void note_code(struct tallied_ids *ids, const struct batch *batch)
{
	vector_for_each(function, &batch->functions) {
		ids->function_count++;
		if (function->naming == FUNCTION_UNSAMPLED)
			map64_set(&ids->unsampled_functions, ids->function_count, 1);
	}
	vector_for_each(name, &batch->names)
		if (has(&ids->unsampled_functions, name->function))
			map64_set(&ids->unsampled_frames, name->frame, 1);
	vector_for_each(stack, &batch->stacks) {
		size_t at = ids->stack_count++ - ids->forgotten_stacks;
		bool truncated = stack->parent == EMPTY_STACK ? stack->frame == TRUNCATED_FRAME :
								is_truncated(ids, stack->parent);

		vector_extend(&ids->truncated, at / CHAR_BIT + 1, 0);
		ids->truncated.items[at / CHAR_BIT] |= truncated << at % CHAR_BIT;
		if (stack->parent == EMPTY_STACK && has(&ids->unsampled_frames, stack->frame))
			map64_set(&ids->unsampled_stacks, ids->stack_count, 1);
	}
}

static void free_ids(struct tallied_ids *ids)
{
	map64_free(&ids->unsampled_functions);
	map64_free(&ids->unsampled_frames);
	map64_free(&ids->unsampled_stacks);
	vector_free(&ids->truncated);
	*ids = (struct tallied_ids){ 0 };
}

/* The heap's three measures have the same stacks, so one stands for them all. */
static void add_blocks(struct blind_spot_tally *tally, const struct batch *batch)
{
	struct measure_totals *totals = NULL;

	vector_for_each(measure, &tally->measures)
		if (measure->is_allocated)
			totals = &measure->totals;
	if (!totals)
		return;
	vector_for_each(block, &batch->blocks) {
		tally->samples++;
		totals->sampled += block->bytes;
		if (is_truncated(&tally->ids, block->stack))
			amount_add(&totals->truncated, (struct amount){ 1, block->bytes });
	}
}

void blind_spot_tally_add(struct blind_spot_tally *tally, const struct batch *batch,
			  const struct recorder *recorder)
{
	struct tallied_ids *ids = &tally->ids;

	if (recorder_renew_epoch(recorder, &tally->epoch))
		free_ids(ids);
	note_facts(tally, batch, &recorder->strings);
	note_measures(tally, batch, &recorder->strings);
	note_code(ids, batch);
	vector_for_each(sample, &batch->samples) {
		struct measure_totals *totals = &tally->measures.items[sample->measure].totals;

		if (has(&ids->unsampled_stacks, sample->stack)) {
			totals->unsampled += sample->weight;
			continue;
		}
		tally->samples++;
		totals->sampled += sample->weight;
		if (is_truncated(ids, sample->stack))
			amount_add(&totals->truncated, (struct amount){ 1, sample->weight });
	}
	add_blocks(tally, batch);
	if (batch->forgets_stacks) {
		ids->forgotten_stacks = ids->stack_count;
		vector_free(&ids->truncated);
		map64_free(&ids->unsampled_stacks);
	}
}

static struct blind_spots spots_of(const struct blind_spot_tally *tally, uint32_t measure)
{
	const struct tallied_measure *tallied = &tally->measures.items[measure];

	return (struct blind_spots){ .measure = tallied->name,
				     .is_time = tallied->is_time,
				     .is_span = tallied->is_span,
				     .all = tallied->totals.sampled + tallied->totals.unsampled,
				     .unsampled = tallied->totals.unsampled,
				     .listed = tallied->totals.sampled + tallied->totals.unsampled,
				     .sampled = tallied->totals.sampled,
				     .truncated = tallied->totals.truncated,
				     .has_stacks = tally->has_stacks };
}

void blind_spot_tally_add_warnings(const struct blind_spot_tally *tally, text_list *warnings)
{
	struct blind_spot_facts facts;

	for (size_t i = 0; i < BLIND_SPOT_FACT_COUNT; i++)
		facts.of[i] = (i < tally->facts.count ? tally->facts.items[i] : NULL) ?: "";
	for (uint32_t measure = 0; measure < tally->measures.count; measure++) {
		struct blind_spots spots = spots_of(tally, measure);

		/* It is a column beside the blocked time, and has the same causes. */
		if (strcmp(spots.measure, RUNNABLE_MEASURE) != 0)
			blind_spots_add_warnings(&spots, &facts, warnings);
	}
}

void blind_spot_tally_free(struct blind_spot_tally *tally)
{
	free_ids(&tally->ids);
	vector_for_each(measure, &tally->measures)
		free(measure->name);
	vector_free(&tally->measures);
	text_list_free(&tally->facts);
}
