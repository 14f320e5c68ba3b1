#include "profile/carry_over.h"

// NOLINTBEGIN(bugprone-macro-parentheses): kind and key are members' names
#define KEEP_LATEST(carry_over, batch, kind, key)                       \
	vector_for_each(record, &(batch)->kind) {                       \
		size_t at = 0;                                          \
		while (at < (carry_over)->kind.count &&                 \
		       (carry_over)->kind.items[at].key != record->key) \
			at++;                                           \
		vector_extend(&(carry_over)->kind, at + 1, 0);          \
		(carry_over)->kind.items[at] = *record;                 \
	}
// NOLINTEND(bugprone-macro-parentheses)

void carry_over_note(struct carry_over *carry_over, const struct batch *batch)
{
	KEEP_LATEST(carry_over, batch, facts, key)
	KEEP_LATEST(carry_over, batch, states, sampler)
	vector_for_each(change, &batch->measurings) {
		vector_extend(&carry_over->is_measuring, change->measure + 1, false);
		carry_over->is_measuring.items[change->measure] = change->on;
	}
}

static void move_string(struct recorder *to, const struct recorder *from, uint32_t *string)
{
	*string = recorder_string(to, intern_get(&from->strings, *string));
}

static void move_measures(const struct carry_over *carry_over, struct recorder *to,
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
		if (id < carry_over->is_measuring.count && carry_over->is_measuring.items[id])
			vector_push(&to->batch.measurings,
				    (struct measuring_record){ 0, id, true });
	}
}

void carry_over_restart(struct carry_over *carry_over, struct recorder *recorder)
{
	struct recorder before = *recorder;

	recorder_init(recorder);
	vector_for_each(fact, &carry_over->facts) {
		const char *key = intern_get(&before.strings, fact->key);

		/* That loss has harmed only the samples near it. */
		if (strcmp(key, FACT_TASK_RECORDS) != 0)
			recorder_fact(recorder, key, intern_get(&before.strings, fact->value));
	}
	vector_for_each(state, &carry_over->states) {
		state->time = 0;
		move_string(recorder, &before, &state->sampler);
		move_string(recorder, &before, &state->detail);
		vector_push(&recorder->batch.states, *state);
	}
	move_measures(carry_over, recorder, &before);
	/* They come back with the next batch, under their new ids. */
	carry_over->facts.count = carry_over->states.count = 0;
	recorder_free(&before);
}

void carry_over_free(struct carry_over *carry_over)
{
	vector_free(&carry_over->facts);
	vector_free(&carry_over->states);
	vector_free(&carry_over->is_measuring);
}
