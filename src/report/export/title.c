#include "report/export/title.h"

#define MOST_NAMES 3

struct program {
	uint32_t name; /* a text */
	uint64_t weight;
};

static int heaviest_first(const void *left, const void *right)
{
	const struct program *a = left, *b = right;

	return COMPARE(b->weight, a->weight) ?: COMPARE(a->name, b->name);
}

char *export_title(const struct export_source *source)
{
	const struct profile *profile = source->profile;
	AUTO_FILTER_MASK struct filter_mask mask = filter_mask_make(profile, source->filter);
	AUTO_VECTOR VECTOR(struct program) programs = { 0 };
	AUTO_MAP64 struct map64 by_name = { 0 };
	char *title = NULL;

	selection_for_each(entry, source->selection) {
		if (!filter_mask_passes(&mask, entry->what))
			continue;
		uint32_t thread = profile_context(profile, entry->what.context).thread;
		const struct process_record *process =
			profile_process(profile, profile_thread(profile, thread)->process);
		uint32_t name = profile_text_id(profile, process->name);
		uint32_t index = map64_intern(&by_name, name, programs.count);

		if (index < programs.count)
			programs.items[index].weight += entry->amount.weight;
		else
			vector_push(&programs, (struct program){ name, entry->amount.weight });
	}
	vector_sort(&programs, heaviest_first);
	for (size_t i = 0; i < MIN(programs.count, MOST_NAMES); i++)
		text_append(&title, "%s%s", i ? ", " : "",
			    profile_text(profile, programs.items[i].name));
	if (programs.count > MOST_NAMES)
		text_append(&title, " and %zu more", programs.count - MOST_NAMES);
	return title ?: text_copy("no samples");
}
