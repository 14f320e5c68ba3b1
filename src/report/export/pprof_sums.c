#include "report/export/pprof_sums.h"

#include "profile/heap/heap.h"

struct summing {
	const struct export_source *source;
	struct filter_mask mask;
	struct map64 places;
	struct pprof_sums sums;
};

/* The selection tells CPUs apart, which the labels do not. */
static struct sum *sum_of(struct summing *summing, struct sample_key what)
{
	sum_vector *all = &summing->sums.all;
	uint32_t thread = profile_context(summing->source->profile, what.context).thread;
	uint32_t place = map64_intern(&summing->places, map64_pair(thread, what.stack), all->count);

	if (place == all->count)
		vector_push(all, (struct sum){ thread, what.stack });
	return &all->items[place];
}

static void add_heap_values(struct summing *summing, enum heap_value value,
			    struct entry_run entries)
{
	summing->sums.has_heap_value[value] = true;
	entry_run_for_each(entry, entries)
		if (filter_mask_passes(&summing->mask, entry->what))
			sum_of(summing, entry->what)->heap_values[value] += entry->amount.weight;
}

static void add_heap_measure(struct summing *summing, enum heap_measure kind, text_list *notes)
{
	struct profile *profile = summing->source->profile;
	const struct selection *own = summing->source->selection;
	uint32_t measure = kind == own->heap ? own->measure : heap_find_measure(profile, kind);
	AUTO_SELECTION struct selection selection = { 0 };
	AUTO_VECTOR tally_entries counts = { 0 };

	selection_make(&selection, profile, measure, own->interval);
	if (selection.why_unknown)
		vector_push(notes, text_format("the inuse types are left out, since %s",
					       selection.why_unknown));
	/* In coarse time, each measure widens the interval in its own way. */
	if (measure == NO_ID || selection.why_unknown ||
	    interval_length(selection.interval) != interval_length(own->interval))
		return;
	add_heap_values(summing, heap_value_of(kind), selection_start_run(&selection, TALLY_SUMS));
	if (kind != HEAP_LIVE)
		return;
	heap_count_live(profile_measure(profile, measure), selection.interval, &counts);
	add_heap_values(summing, INUSE_OBJECTS, (struct entry_run){ &selection, &counts });
}

struct pprof_sums pprof_sums_make(const struct export_source *source, text_list *notes)
{
	struct summing summing = { source, filter_mask_make(source->profile, source->filter) };

	selection_for_each(entry, source->selection)
		if (filter_mask_passes(&summing.mask, entry->what))
			amount_add(&sum_of(&summing, entry->what)->amount, entry->amount);
	for (int kind = HEAP_ALLOCATED; source->selection->heap && kind < HEAP_MEASURE_COUNT;
	     kind++)
		add_heap_measure(&summing, kind, notes);
	filter_mask_free(&summing.mask);
	map64_free(&summing.places);
	return summing.sums;
}
