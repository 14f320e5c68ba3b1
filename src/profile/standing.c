#include "profile/standing.h"

// NOLINTBEGIN(bugprone-macro-parentheses): kind and key are members' names
#define KEEP_LATEST(standing, batch, kind, key)                       \
	vector_for_each(record, &(batch)->kind) {                     \
		size_t at = 0;                                        \
		while (at < (standing)->kind.count &&                 \
		       (standing)->kind.items[at].key != record->key) \
			at++;                                         \
		vector_extend(&(standing)->kind, at + 1, 0);          \
		(standing)->kind.items[at] = *record;                 \
	}
// NOLINTEND(bugprone-macro-parentheses)

void standing_note(struct standing *standing, const struct batch *batch)
{
	KEEP_LATEST(standing, batch, facts, key)
	KEEP_LATEST(standing, batch, states, sampler)
	vector_for_each(change, &batch->measurings) {
		vector_extend(&standing->is_measuring, change->measure + 1, false);
		standing->is_measuring.items[change->measure] = change->on;
	}
}

static void move_string(struct recorder *to, const struct recorder *from, uint32_t *string)
{
	*string = recorder_string(to, intern_get(&from->strings, *string));
}

static void move_measures(const struct standing *standing, struct recorder *to,
			  const struct recorder *from)
{
	for (uint32_t id = 0; id < intern_count(&from->measures); id++) {
		struct measure_record measure =
			*(const struct measure_record *)intern_get(&from->measures, id);

		move_string(to, from, &measure.name);
		move_string(to, from, &measure.event);
		move_string(to, from, &measure.sampler);
		move_string(to, from, &measure.note);
		recorder_measure(to, measure);
		if (id < standing->is_measuring.count && standing->is_measuring.items[id])
			vector_push(&to->batch.measurings,
				    (struct measuring_record){ 0, id, true });
	}
}

void standing_restart(struct standing *standing, struct recorder *recorder)
{
	struct recorder before = *recorder;

	recorder_init(recorder);
	vector_for_each(fact, &standing->facts) {
		const char *key = intern_get(&before.strings, fact->key);

		/* That loss has harmed only the samples near it. */
		if (strcmp(key, FACT_TASK_RECORDS) != 0)
			recorder_fact(recorder, key, intern_get(&before.strings, fact->value));
	}
	vector_for_each(state, &standing->states) {
		state->time = 0;
		move_string(recorder, &before, &state->sampler);
		move_string(recorder, &before, &state->detail);
		vector_push(&recorder->batch.states, *state);
	}
	move_measures(standing, recorder, &before);
	/* They come back with the next batch, under their new ids. */
	standing->facts.count = standing->states.count = 0;
	recorder_free(&before);
}

void standing_free(struct standing *standing)
{
	vector_free(&standing->facts);
	vector_free(&standing->states);
	vector_free(&standing->is_measuring);
}
