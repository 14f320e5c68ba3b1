#include "profile/query/lines.h"

#include "profile/frames.h"
#include "profile/store.h"

static const struct column columns[] = {
	{ "load_pct", "Load%", COLUMN_PERCENT },   { "samples", "Samples", COLUMN_COUNT },
	{ "file", "File", COLUMN_TEXT },	   { "line", "Line", COLUMN_ID },
	{ "total_pct", "Total%", COLUMN_PERCENT }, { "self", "Self", COLUMN_COUNT },
	{ "total", "Total", COLUMN_COUNT },
};

/* The last two are only for the heap. */
#define HEAP_COLUMNS 2

/* A frame that has the function in it; a recursive one can be inlined into itself. */
struct visit {
	uint32_t frame, place;
	uint32_t depth; /* in the frame's chain; NO_ID where any counts as executing */
};

struct summing {
	const struct profile *profile;
	place_sums places;
	VECTOR(struct visit) visits; /* in order of frame */
	id_vector first_visit;	     /* by frame, or NO_ID */
};

static void find_visits(struct summing *summing, uint32_t function, bool by_address)
{
	const struct profile *profile = summing->profile;
	uint32_t binary = profile->functions.items[function].binary;
	AUTO_MAP64 struct map64 place_of_key = { 0 };
	struct inline_chain chain;

	vector_extend(&summing->first_visit, profile->frames.count, 0xff);
	for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
		uint64_t address = profile->frames.items[frame].address;

		/*
		 * Generated code lies in anonymous memory, while its functions belong to the JIT.
		 */
		if (profile->frames.items[frame].binary != binary &&
		    profile->names.items[frame].function != function)
			continue;
		frames_chain(profile, frame, &chain);
		for (const struct inline_frame *call = chain.frames;
		     call < chain.frames + chain.count; call++) {
			if (call->function != function)
				continue;
			uint32_t file = call->line ? call->file : EMPTY_STRING;
			uint64_t key = by_address ? address : map64_pair(file, call->line);
			uint32_t place = map64_intern(&place_of_key, key, summing->places.count);

			if (place == summing->places.count)
				vector_push(&summing->places,
					    (struct place_sum){ address, file, call->line });
			if (summing->first_visit.items[frame] == NO_ID)
				summing->first_visit.items[frame] = summing->visits.count;
			else if (vector_last(&summing->visits)->place == place)
				continue;
			vector_push(&summing->visits,
				    (struct visit){ frame, place,
						    by_address ? NO_ID : call - chain.frames });
		}
	}
}

/* Whether the frame has the place among its visits before the one at `end`. */
static bool has_place(const struct summing *summing, uint32_t frame, uint32_t place, size_t end)
{
	const struct visit *visits = summing->visits.items;

	for (size_t at = summing->first_visit.items[frame]; at < end && visits[at].frame == frame;
	     at++)
		if (visits[at].place == place)
			return true;
	return false;
}

static bool is_outermost(const struct summing *summing, uint32_t stack, size_t visit)
{
	const struct stack *stacks = summing->profile->stacks.items;
	uint32_t place = summing->visits.items[visit].place;

	if (has_place(summing, stacks[stack].frame, place, visit))
		return false;
	while ((stack = stacks[stack].parent) != EMPTY_STACK)
		if (has_place(summing, stacks[stack].frame, place, summing->visits.count) &&
		    !frames_is_hidden(summing->profile, stacks[stack]))
			return false;
	return true;
}

static void add_samples(struct summing *summing, const struct selection *selection,
			const struct filter *filter)
{
	const struct profile *profile = summing->profile;
	const struct visit *visits = summing->visits.items;
	AUTO_FILTER_MASK struct filter_mask mask = filter_mask_make(profile, filter);
	AUTO_FREE struct amount *totals = memory_new_array(struct amount, profile->stacks.count);

	selection_for_each(entry, selection) {
		struct shown_end shown = frames_shown_end(profile, entry->what.stack);
		uint32_t at = summing->first_visit.items[profile->stacks.items[shown.stack].frame];

		if (!filter_mask_counts(&mask, entry))
			continue;
		amount_add(&totals[shown.stack], entry->amount);
		if (at != NO_ID &&
		    (visits[at].depth == NO_ID || visits[at].depth == shown.hidden_calls))
			amount_add(&summing->places.items[visits[at].place].self, entry->amount);
	}
	/* A parent's id is below its children's, so each total is whole when its turn comes. */
	for (uint32_t id = profile->stacks.count - 1; id > EMPTY_STACK; id--) {
		struct stack stack = profile->stacks.items[id];

		if (!totals[id].samples && !totals[id].weight)
			continue;
		amount_add(&totals[stack.parent], totals[id]);
		if (frames_is_hidden(profile, stack))
			continue;
		for (size_t at = summing->first_visit.items[stack.frame];
		     at < summing->visits.count && visits[at].frame == stack.frame; at++)
			if (is_outermost(summing, id, at))
				amount_add(&summing->places.items[visits[at].place].total,
					   totals[id]);
	}
}

static int compare_addresses(const void *a, const void *b)
{
	const struct place_sum *left = a, *right = b;

	return COMPARE(left->address, right->address);
}

static int compare_lines(const void *a, const void *b)
{
	const struct place_sum *left = a, *right = b;

	return COMPARE(left->file, right->file) ?: COMPARE(left->line, right->line);
}

static int compare_sizes(const void *a, const void *b)
{
	const struct place_sum *left = a, *right = b;

	return COMPARE(right->self.weight, left->self.weight)		?:
		       COMPARE(right->total.weight, left->total.weight) ?:
									  compare_lines(a, b);
}

/* Without a selection, all places; with one, those that have samples. */
static place_sums sum_places(const struct profile *profile, const struct selection *selection,
			     const struct filter *filter, uint32_t function, bool by_address)
{
	struct summing summing = { profile };
	size_t kept = 0;

	find_visits(&summing, function, by_address);
	if (selection)
		add_samples(&summing, selection, filter);
	vector_for_each(place, &summing.places)
		if (!selection || place->total.samples || place->total.weight)
			summing.places.items[kept++] = *place;
	summing.places.count = kept;
	vector_sort(&summing.places, by_address ? compare_addresses : compare_lines);
	vector_free(&summing.visits);
	vector_free(&summing.first_visit);
	return summing.places;
}

place_sums lines_by_line(const struct selection *selection, const struct filter *filter,
			 uint32_t function)
{
	return sum_places(selection->profile, selection, filter, function, false);
}

place_sums lines_by_address(const struct selection *selection, const struct filter *filter,
			    uint32_t function)
{
	return sum_places(selection->profile, selection, filter, function, true);
}

place_sums lines_all_places(const struct profile *profile, uint32_t function)
{
	return sum_places(profile, NULL, NULL, function, true);
}

uint32_t lines_main_thread(const struct selection *selection, const struct filter *filter,
			   uint32_t function)
{
	const struct profile *profile = selection->profile;
	AUTO_FREE uint64_t *weights = memory_new_array(uint64_t, profile->threads.count + 1);
	AUTO_VECTOR key_vector under = { 0 };
	struct filter narrowed = *filter;
	uint32_t most = NO_ID;

	vector_push(&under, function);
	narrowed.under = &under;
	AUTO_FILTER_MASK struct filter_mask mask = filter_mask_make(profile, &narrowed);

	selection_for_each(entry, selection) {
		uint32_t thread = profile->contexts.items[entry->what.context].thread;

		if (!filter_mask_counts(&mask, entry))
			continue;
		weights[thread] += entry->amount.weight;
		if (most == NO_ID || weights[thread] > weights[most])
			most = thread;
	}
	return most;
}

const char *lines_why_none(const struct profile *profile, uint32_t function)
{
	uint32_t binary = profile->functions.items[function].binary;

	if (function == TRUNCATED_FUNCTION)
		return TRUNCATED " is not code: it stands for the unknown callers of the stacks "
				 "that could not be followed to their root, and in coarse time "
				 "for rare frames";
	if (profile_function_is_unsampled(profile, function))
		return UNSAMPLED " is not code: it stands for CPU time that the kernel counted and "
				 "no sample saw";
	if (profile_is_foreign(profile))
		return "pitop read no lines for it from this file";
	if (!profile_function_is_native(profile, function))
		return "its runtime gave no lines for it";
	switch (profile->binaries.items[binary].kind) {
	case BINARY_KERNEL:
		return "pitop does not read the kernel's code or its debug information";
	case BINARY_ANONYMOUS:
		return "this code was in memory only, as a JIT's is, so no file holds its "
		       "instructions or its lines";
	default:
		return "its binary was recorded without debug information; build with -g, or "
		       "install its debug file";
	}
}

struct table lines_table(const struct selection *selection, const struct filter *filter,
			 uint32_t function)
{
	AUTO_VECTOR place_sums places = lines_by_line(selection, filter, function);
	struct table table = TABLE_OF(columns);

	table.column_count -= selection->heap ? 0 : HEAP_COLUMNS;
	vector_sort(&places, compare_sizes);
	vector_for_each(place, &places) {
		struct cell *cells = table_add_row(&table, map64_pair(place->file, place->line));

		*cells++ = selection_share(selection, place->self.weight);
		*cells++ = cell_integer((int64_t)place->self.samples);
		*cells++ = cell_text(profile_string(selection->profile, place->file));
		*cells++ = place->line ? cell_integer(place->line) : cell_empty();
		*cells++ = selection_share(selection, place->total.weight);
		if (selection->heap) {
			*cells++ = selection_in_unit(selection, place->self.weight);
			*cells++ = selection_in_unit(selection, place->total.weight);
		}
	}
	return table;
}
