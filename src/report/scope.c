#include "report/scope.h"

#include "base/clock.h"
#include "profile/blind_spots.h"
#include "profile/frame_views.h"
#include "profile/frames.h"
#include "profile/heap/heap.h"
#include "sampling/samplers/samplers.h"

static struct error *resolve_interval(const struct profile *profile,
				      const struct scope_words *words, struct interval *interval)
{
	int64_t end = (int64_t)profile_end_time(profile), from = 0, to = end;

	if ((words->from || words->to) && *profile_fact(profile, FACT_TIMES))
		return error_new("%s needs times: %s", words->from ? "--from" : "--to",
				 profile_fact(profile, FACT_TIMES));
	if (words->from)
		TRY(lookup_time(profile, words->from, &from));
	if (words->to)
		TRY(lookup_time(profile, words->to, &to));
	if (words->from && words->to && from >= to)
		return error_usage("--from %s is not before --to %s", words->from, words->to);
	if ((words->from && from >= end) || (words->to && to <= 0))
		return error_new("%s %s is outside the run, which lasts from 0 to %.3f s",
				 to <= 0 ? "--to" : "--from", to <= 0 ? words->to : words->from,
				 clock_seconds(end));
	*interval = (struct interval){ MAX(from, 0), MIN(to, end) };
	return NULL;
}

static struct error *unknown_measure(const struct profile *profile, const char *name)
{
	const struct known_measure *offered = known_measure_find(name);
	const char *sampler = offered ? sampler_type_of(offered->sampler)->id : NULL;
	AUTO_FREE char *known = NULL;

	if (sampler) {
		struct state_record state = profile_sampler_state(profile, sampler);

		if (state.state == STATE_UNAVAILABLE)
			return error_new("this recording has no measure %s: the %s sampler was "
					 "unavailable: %s",
					 name, sampler, profile_string(profile, state.detail));
		if (state.state == STATE_OFF)
			return error_new(
				"this recording has no measure %s: the %s sampler was off; record "
				"with --enable %s",
				name, sampler, sampler);
	}
	for (uint32_t id = 0; profile_measure(profile, id); id++) {
		const struct measure_record *record = measure_record(profile_measure(profile, id));

		text_append(&known, "%s%s", known ? ", " : "",
			    profile_string(profile, record->name));
		if (record->event != record->name && record->event != EMPTY_STRING)
			text_append(&known, " (%s)", profile_string(profile, record->event));
	}
	struct error *error =
		error_new("no measure \"%s\" in this recording; it has %s", name, known ?: "none");

	if (sampler && *profile_string(profile, profile_sampler_state(profile, sampler).detail))
		error_append(
			error, "\nThe %s sampler: %s", sampler,
			profile_string(profile, profile_sampler_state(profile, sampler).detail));
	return error;
}

static void narrow_threads(struct scope *scope, const key_vector *allowed)
{
	key_vector *threads = &scope->picks[AXIS_THREAD];
	AUTO_MAP64 struct map64 picked = { 0 };

	vector_for_each(thread, threads)
		map64_set(&picked, *thread, 1);
	threads->count = 0;
	vector_for_each(thread, allowed)
		if (!scope->filter.picks[AXIS_THREAD] || map64_get(&picked, *thread) != NO_ID)
			vector_push(threads, *thread);
	scope->filter.picks[AXIS_THREAD] = threads;
}

void scope_narrow_by_dimensions(struct scope *scope, const struct profile *profile,
				const struct scope_words *words, struct error **miss)
{
	for (dimension_id id = 0; dimension_at(id); id++) {
		AUTO_VECTOR key_vector allowed = { 0 };
		bool is_named = false;

		vector_for_each(word, &words->dimensions) {
			if (word->dimension != id)
				continue;
			is_named = true;
			*miss = error_first(*miss, lookup_in_dimension(profile, *word,
								       id == DIMENSION_OBJECT ?
									       &scope->objects :
									       &allowed));
		}
		if (is_named && id == DIMENSION_OBJECT)
			scope->filter.objects = &scope->objects;
		else if (is_named)
			narrow_threads(scope, &allowed);
	}
}

const char *scope_words_measure(const struct scope_words *words)
{
	bool names_object = words->grouping == DIMENSION_OBJECT;

	vector_for_each(word, &words->dimensions)
		names_object |= word->dimension == DIMENSION_OBJECT;
	return words->measure ?: names_object ? WAIT_MEASURE : NULL;
}

struct error *scope_resolve(struct scope *scope, struct profile *profile,
			    const struct scope_words *words)
{
	key_vector *binaries = &scope->picks[AXIS_BINARY];
	struct interval interval = { 0 };

	frame_view_set(profile, (struct frame_view){ words->no_inline, words->native });
	TRY(resolve_interval(profile, words, &interval));
	const char *measure_name = scope_words_measure(words);
	uint32_t measure = lookup_measure(profile, measure_name, interval);

	if (measure_name && measure == NO_ID)
		return unknown_measure(profile, measure_name);
	vector_for_each(word, &words->threads)
		TRY(lookup_threads(profile, *word, &scope->picks[AXIS_THREAD]));
	vector_for_each(word, &words->binaries)
		TRY(lookup_binaries(profile, *word, binaries));
	scope->function = NO_ID;
	if (words->function) {
		TRY(lookup_function(profile, words->function, binaries->count ? binaries : NULL,
				    &scope->function));
		vector_push(&scope->picks[AXIS_FUNCTION], scope->function);
	}
	if (words->under) {
		TRY(lookup_functions(profile, words->under, &scope->under));
		scope->filter.under = &scope->under;
	}
	for (int axis = 0; axis < AXIS_COUNT; axis++)
		if (scope->picks[axis].count)
			scope->filter.picks[axis] = &scope->picks[axis];
	struct error *miss = NULL;

	scope_narrow_by_dimensions(scope, profile, words, &miss);
	if (miss)
		return miss;
	scope->filter.rows = words->grouping;
	selection_make(&scope->selection, profile, measure, interval);
	return scope->selection.why_unknown ? error_new("%s", scope->selection.why_unknown) : NULL;
}

static void add_blind_spots(const struct selection *selection, text_list *caveats)
{
	struct blind_spots spots = blind_spots_of_selection(selection);
	struct blind_spot_facts facts = blind_spot_facts_of(selection->profile);

	if (!selection->is_span && !selection->heap && *facts.of[BLIND_SPOT_KERNEL_FRAMES])
		vector_push(caveats, text_format("the kernel's frames were %s",
						 facts.of[BLIND_SPOT_KERNEL_FRAMES]));
	if (!selection->is_span && !selection->heap && *facts.of[BLIND_SPOT_KERNEL_TIME] &&
	    !blind_spots_much_unsampled(&spots))
		vector_push(caveats, text_format("time in the kernel was %s",
						 facts.of[BLIND_SPOT_KERNEL_TIME]));
	blind_spots_add_warnings(&spots, &facts, caveats);
}

static void add_losses(const struct selection *selection, const struct measure *measure,
		       text_list *caveats)
{
	struct loss_record losses = measure_losses(measure, selection->interval);
	bool one = losses.lost == 1;

	/* A wait is put together from several records, and a long one is mended from /proc. */
	if (losses.lost && selection->is_span)
		vector_push(
			caveats,
			text_format("%s %s lost, so some waits may be missing or lack their stacks",
				    text_counted(losses.lost, "record").text,
				    one ? "was" : "were"));
	else if (losses.lost)
		vector_push(caveats, text_format("%s %s in no table",
						 text_counted(losses.lost, "sample").text,
						 one ? "was lost, and is" : "were lost, and are"));
	if (losses.throttled)
		vector_push(caveats,
			    text_format("the kernel paused the sampling %s, so there are gaps",
					text_counted(losses.throttled, "time").text));
}

/* A counter that was changed has stood for several events, which are never summed. */
static void add_other_events(const struct selection *selection, const struct measure *shown,
			     text_list *caveats)
{
	const struct profile *profile = selection->profile;

	for (uint32_t id = 0; profile_measure(profile, id); id++) {
		const struct measure *other = profile_measure(profile, id);
		const char *event = profile_string(profile, measure_record(other)->event);

		if (measure_record(other)->name == measure_record(shown)->name &&
		    measure_record(other)->event != measure_record(shown)->event &&
		    measure_time_on(other, selection->interval))
			vector_push(
				caveats,
				text_format("this shows %s; for part of the interval %s was %s, "
					    "which --measure %s shows",
					    profile_string(profile, measure_record(shown)->event),
					    profile_string(profile, measure_record(shown)->name),
					    event, event));
	}
}

static void add_naming_caveats(const struct scope *scope, text_list *caveats)
{
	const struct profile *profile = scope->selection.profile;
	uint32_t copies = scope->function == NO_ID || profile_inlines_are_folded(profile) ?
				  NO_ID :
				  profile_inlined_copies(profile, scope->function);
	AUTO_FREE char *spelling = copies == NO_ID ? NULL : lookup_spelling(profile, copies);

	if (spelling)
		vector_push(caveats, text_format("this leaves out the function's inlined copies, "
						 "which --function '%s' shows",
						 spelling));
}

static void add_hidden_function(const struct scope *scope, text_list *caveats)
{
	const struct profile *profile = scope->selection.profile;
	uint32_t function = scope->function == NO_ID && scope->under.count ? scope->under.items[0] :
									     scope->function;

	if (function != NO_ID && frames_hide_function(profile, function))
		vector_push(caveats,
			    text_format("%s is hidden where it is an interpreter's dispatch; "
					"--native shows it",
					profile_function_name(profile, function)));
}

static void add_fact_caveats(const struct profile *profile, text_list *caveats)
{
	for (const struct fact *fact = fact_table; fact->key; fact++) {
		const char *value = profile_fact(profile, fact->key);

		if (*value && fact->caveat)
			vector_push(caveats, text_format("%s%s%s", fact->caveat,
							 fact->caveat_end ? value : "",
							 fact->caveat_end ?: ""));
	}
}

void scope_add_caveats(const struct scope *scope, text_list *caveats)
{
	const struct selection *selection = &scope->selection;
	const struct profile *profile = selection->profile;

	if (selection->measure == NO_ID)
		return;
	const struct measure *measure = profile_measure(profile, selection->measure);
	const char *sampler = profile_string(profile, measure_record(measure)->sampler);

	if (measure_sampled_until(measure) == TIME_NEVER && selection_is_empty(selection) &&
	    !profile_is_foreign(profile))
		vector_push(caveats,
			    text_format("the %s sampler could not start this measure: %s", sampler,
					profile_string(
						profile,
						profile_sampler_state(profile, sampler).detail)));
	if (profile_is_foreign(profile) &&
	    !strcmp(profile_string(profile, measure_record(measure)->name), WAIT_MEASURE))
		vector_push(caveats, text_copy("this file has sums by stack, and no single waits, "
					       "objects or wakers"));
	add_losses(selection, measure, caveats);
	if (selection->heap)
		heap_add_notes(profile, measure, selection->interval, caveats);
	else if (measure_record(measure)->note != EMPTY_STRING)
		vector_push(caveats,
			    text_copy(profile_string(profile, measure_record(measure)->note)));
	if (selection->is_coarse)
		vector_push(caveats, text_copy("the run outgrew general.history_mb, so " TRUNCATED
					       " stands for the rare parts of its older stacks"));
	add_other_events(selection, measure, caveats);
	add_naming_caveats(scope, caveats);
	add_hidden_function(scope, caveats);
	add_blind_spots(selection, caveats);
	add_fact_caveats(profile, caveats);
}

void scope_free(struct scope *scope)
{
	selection_free(&scope->selection);
	array_for_each(picks, scope->picks)
		vector_free(picks);
	vector_free(&scope->under);
	vector_free(&scope->objects);
}
