#include "profile/query/summary.h"

#include "base/clock.h"
#include "profile/blind_spots.h"
#include "profile/store.h"

static const struct column columns[] = {
	{ "key", "Key", COLUMN_TEXT },
	{ "value", "Value", COLUMN_TEXT },
};

static void add(struct table *table, struct cell key, struct cell value)
{
	struct cell *cells = table_add_row(table, table->rows.count);

	cells[0] = key;
	cells[1] = value;
}

static void add_count(struct table *table, const char *key, uint64_t count)
{
	add(table, cell_text(key), cell_integer((int64_t)count));
}

static struct cell state_cell(struct table *table, const struct profile *profile,
			      struct state_record state)
{
	if (state.state == STATE_UNAVAILABLE)
		return table_text(table, "unavailable: %s", profile_string(profile, state.detail));
	return cell_text(state.state == STATE_ON ? "on" : "off");
}

static void add_samplers(struct table *table, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	AUTO_MAP64 struct map64 listed = { 0 };

	vector_for_each(state, &profile->states) {
		const char *sampler = profile_string(profile, state->sampler);

		if (map64_get(&listed, state->sampler) != NO_ID)
			continue;
		map64_set(&listed, state->sampler, 1);
		add(table, table_text(table, "sampler.%s", sampler),
		    state_cell(table, profile,
			       profile_sampler_state_in(profile, sampler, selection->interval)));
	}
}

static void add_start(struct table *table, const struct profile *profile)
{
	time_t seconds = (time_t)(profile->started / NS_PER_SECOND);
	struct tm local;
	char text[64];

	if (seconds && localtime_r(&seconds, &local) &&
	    strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S%z", &local))
		add(table, cell_text("started"), table_text(table, "%s", text));
}

static uint64_t samples_in(struct measure *measure, struct interval interval)
{
	sample_log_settle(&measure->log);
	return sample_log_position(&measure->log, interval.to) -
	       sample_log_position(&measure->log, interval.from);
}

/* An imported file is counted as perf counts it: all of its events together, and then each. */
static void add_totals(struct table *table, const struct selection *selection, uint64_t lost)
{
	const struct profile *profile = selection->profile;
	bool imported = !strcmp(profile_fact(profile, FACT_BACKEND), IMPORTED);
	uint64_t samples = imported ? 0 : selection->all.samples;

	lost = imported ? 0 : lost;
	for (size_t i = 0; imported && i < profile->measures.count; i++) {
		samples += samples_in(&profile->measures.items[i], selection->interval);
		lost += measure_losses(&profile->measures.items[i], selection->interval).lost;
	}
	add_count(table, "samples", samples);
	for (size_t i = 0; imported && i < profile->measures.count; i++)
		add(table,
		    table_text(table, "samples.%s",
			       profile_string(profile, profile->measures.items[i].record.event)),
		    cell_integer(
			    (int64_t)samples_in(&profile->measures.items[i], selection->interval)));
	add_count(table, "lost", lost);
}

/* A frame counts once for each sample that has it. */
static uint64_t unnamed_frames(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	const struct call_node *nodes = profile->tree.nodes.items;
	const struct call *calls = profile->tree.calls.items;
	AUTO_FREE uint32_t *in_frame = memory_new_array(uint32_t, profile->tree.calls.count);
	AUTO_FREE uint32_t *on_path = memory_new_array(uint32_t, profile->tree.nodes.count);
	uint64_t count = 0;

	for (size_t id = NO_CALL + 1; id < profile->tree.calls.count; id++)
		in_frame[id] = in_frame[calls[id].outer] +
			       (profile_function(profile, calls[id].function)->naming ==
					FUNCTION_NOT_FOUND &&
				!profile_function_is_native(profile, calls[id].function));
	for (size_t id = ROOT_NODE + 1; id < profile->tree.nodes.count; id++)
		on_path[id] = on_path[nodes[id].parent] + in_frame[nodes[id].call];
	selection_for_each(entry, selection)
		count += entry->amount.samples * on_path[entry->what.stack];
	return count;
}

struct table summary_table(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	struct table table = TABLE_OF(columns);
	struct loss_record losses = { 0 };
	struct blind_spots spots = blind_spots_of_selection(selection);

	if (selection->measure != NO_ID)
		losses = measure_losses(&profile->measures.items[selection->measure],
					selection->interval);
	add(&table, cell_text("backend"), cell_text(profile_fact(profile, FACT_BACKEND)));
	add(&table, cell_text("duration_s"),
	    selection_lacks_duration(selection) ?
		    cell_empty() :
		    cell_real(clock_seconds(interval_length(selection->interval))));
	add_totals(&table, selection, losses.lost);
	add(&table, cell_text("complete_pct"),
	    !profile_is_foreign(profile) ?
		    cell_percent(spots.sampled - spots.truncated.weight, spots.sampled) :
		    cell_empty());
	add_count(&table, "truncated", spots.truncated.samples);
	if (profile_has_languages(profile))
		add_count(&table, "unnamed_frames", unnamed_frames(selection));
	add_count(&table, "throttled", losses.throttled);
	if (spots.is_counted)
		add_count(&table, "unsampled_ms", spots.unsampled / NS_PER_MS);
	add_start(&table, profile);
	for (const struct fact *fact = fact_table; fact->key; fact++)
		if (fact->in_summary && *profile_fact(profile, fact->key))
			add(&table, cell_text(fact->key),
			    cell_text(profile_fact(profile, fact->key)));
	add_samplers(&table, selection);
	return table;
}
