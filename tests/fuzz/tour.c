#include "fuzz/tour.h"

#include "base/clock.h"
#include "fuzz/fuzz.h"
#include "profile/query/lookup.h"
#include "profile/query/timeline.h"
#include "profile/store.h"
#include "report/diff/diff.h"
#include "report/export/formats.h"
#include "report/overview.h"
#include "report/views.h"
#include "report/writer.h"

#define COLUMNS 20

/* Takes one of `count` from the choices. */
static uint32_t choose(uint32_t *choices, size_t count)
{
	uint32_t choice = *choices % MAX(count, 1);

	*choices /= MAX(count, 1);
	return choice;
}

static void print_views(const struct scope *scope, enum table_format format, FILE *out)
{
	struct view view;

	for (size_t i = 0; view_at(i, &view); i++) {
		AUTO_TEXT_LIST text_list caveats = { 0 };

		if (view.needs_function && scope->function == NO_ID)
			continue;
		AUTO_TABLE struct table table = view.make(&view, scope);

		table_write(&table, format, out);
		view_add_caveats(&view, scope, &caveats);
		vector_for_each(caveat, &caveats)
			fuzz_check_safe(*caveat);
	}
	overview_write(scope, out);
}

static void export_all(struct profile *profile, const struct scope *scope)
{
	FILE *nowhere = fopen("/dev/null", "we");
	AUTO_TEXT_LIST text_list notes = { 0 };

	array_for_each(format, export_formats)
		(*format)->write(
			&(struct export_source){ profile, &scope->selection, &scope->filter },
			nowhere, &notes);
	fclose(nowhere);
}

static void draw_timeline(struct profile *profile, const struct scope *scope)
{
	if (scope->selection.measure == NO_ID)
		return;
	struct measure *measure = profile_measure(profile, scope->selection.measure);
	AUTO_FILTER_MASK struct filter_mask mask = filter_mask_make(profile, &scope->filter);
	struct timeline timeline = { 0 };
	struct interval spike;
	double rates[COLUMNS];

	timeline_extend(&timeline, measure, &mask, SIZE_MAX);
	timeline_columns(&timeline, measure, &mask, scope->selection.interval,
			 profile_end_time(profile), rates, COLUMNS);
	timeline_find_spike(&timeline, profile_end_time(profile), 0, true, &spike);
	timeline_free(&timeline);
}

static void tour_scope(struct profile *profile, const struct scope_words *words,
		       enum table_format format)
{
	struct diff_input inputs[SIDE_COUNT] = { { profile, "before" }, { profile, "after" } };
	AUTO_SCOPE struct scope scope = { 0 };
	AUTO_DIFF struct diff diff = { 0 };
	AUTO_FREE char *text = NULL;
	size_t size;

	if (!fuzz_ok(scope_resolve(&scope, profile, words)))
		return;
	FILE *out = open_memstream(&text, &size);

	print_views(&scope, format, out);
	export_all(profile, &scope);
	draw_timeline(profile, &scope);
	if (fuzz_ok(diff_make(&diff, inputs, words)))
		table_write(&diff.table, format, out);
	fclose(out);
	fuzz_check_safe(text);
}

void tour_profile(struct profile *profile, uint32_t choices)
{
	uint32_t measure = choose(&choices, profile->measures.count);
	uint32_t function = choose(&choices, profile_function_count(profile));
	AUTO_FREE char *spelling = function ? lookup_spelling(profile, function) : NULL;
	AUTO_FREE char *middle = text_format("%f", clock_seconds(profile_end_time(profile) / 2));
	const char *binary = profile_binary_name(profile, profile_binary_count(profile) - 1),
		   *thread;
	struct scope_words words = { .function = spelling };

	if (profile->measures.count)
		words.measure = profile_string(
			profile, measure_record(profile_measure(profile, measure))->name);
	words.from = choose(&choices, 3) == 1 ? middle : NULL;
	words.to = !words.from && choose(&choices, 2) ? middle : NULL;
	words.grouping = choose(&choices, dimension_find("task") + 1);
	words.no_inline = choose(&choices, 2);
	words.native = choose(&choices, 2);
	if (choose(&choices, 4) == 1)
		words.binaries = (typeof(words.binaries)){ &binary, 1 };
	if (choose(&choices, 4) == 1 && profile_thread_count(profile)) {
		thread = profile_string(profile, vector_last(&profile->threads)->name);
		words.threads = (typeof(words.threads)){ &thread, 1 };
	}
	tour_scope(profile, &words, choose(&choices, FORMAT_JSON + 1));
}
