#include "config/catalog/catalog.h"

#include <inttypes.h>
#include <strings.h>

#include "base/text.h"

#define MOST_MASKS_LISTED 32

static bool is_named(const char *name, const char *word)
{
	return name && !strcasecmp(name, word);
}

const struct catalog_event *catalog_find(const struct catalog *catalog, const char *word)
{
	uint64_t code;
	bool is_number = text_to_unsigned(word, &code);

	vector_for_each(event, &catalog->events)
		if (is_number ? event->code == code : is_named(event->name, word))
			return event;
	vector_for_each(event, &catalog->events)
		if (is_named(event->alias, word) || is_named(event->old_spelling, word))
			return event;
	return NULL;
}

/* The format does not mark a counter that is kept for cycles; a general one takes most events. */
int catalog_general_counter(const struct catalog *catalog, unsigned int n)
{
	for (int counter = 0; counter < 64; counter++) {
		size_t events = 0;

		vector_for_each(event, &catalog->events)
			events += event->counters >> counter & 1;
		if (events * 2 > catalog->events.count && !--n)
			return counter;
	}
	return -1;
}

char *catalog_counter_list(const struct catalog_event *event)
{
	char *list = NULL;

	for (int counter = 0; counter < 64 && event->counters != CATALOG_ANY_COUNTER; counter++)
		if (event->counters >> counter & 1)
			text_append(&list, "%s%d", list ? "," : "", counter);
	return list;
}

/* A number stands for the plain mask of that value, or for several of a bitmask. */
static bool find_mask(const struct catalog_mask_set *set, const char *word,
		      struct catalog_mask *found)
{
	uint64_t number, initial, all_bits = 0;
	bool is_number = text_to_unsigned(word, &number);

	vector_for_each(mask, &set->masks) {
		if (is_number ? mask->value == number && !mask->extra_bits :
				is_named(mask->name, word)) {
			*found = *mask;
			return true;
		}
		all_bits |= mask->value;
	}
	if (!is_number)
		return false;
	vector_for_each(mask, &set->masks) {
		if (mask->value == number) {
			*found = *mask;
			return true;
		}
	}
	*found = (struct catalog_mask){ .value = number };
	return (set->type == MASKS_BITMASK && number && !(number & ~all_bits)) ||
	       (text_to_unsigned(set->initial, &initial) && number == initial);
}

char *catalog_mask_list(const struct catalog_mask_set *set)
{
	char *list = NULL;

	for (size_t i = 0; i < MIN(set->masks.count, MOST_MASKS_LISTED); i++) {
		const struct catalog_mask *mask = &set->masks.items[i];

		if (mask->name)
			text_append(&list, "%s%.80s", i ? ", " : "", mask->name);
		else
			text_append(&list, "%s0x%" PRIx64, i ? ", " : "", mask->value);
	}
	if (set->masks.count > MOST_MASKS_LISTED)
		text_append(&list, " and more");
	return list;
}

static struct error *no_such_mask(const struct catalog_event *event,
				  const struct catalog_mask_set *set, const char *word)
{
	AUTO_FREE char *list = catalog_mask_list(set);

	return error_new("%s has no unit mask '%s'; it takes %s", event->name, word,
			 list ? list : "none");
}

struct error *catalog_choose_masks(const struct catalog *catalog, const struct catalog_event *event,
				   const char *words, struct catalog_mask *chosen)
{
	*chosen = (struct catalog_mask){ 0 };
	if (event->mask_set == NO_ID)
		return *words ? error_new("%s has no unit masks", event->name) : NULL;
	const struct catalog_mask_set *set = &catalog->mask_sets.items[event->mask_set];
	AUTO_FREE char *copy = text_copy(*words ? words : set->initial);
	char *rest = copy;

	for (char *word; (word = strsep(&rest, ":"));) {
		struct catalog_mask mask;

		if (!find_mask(set, word, &mask))
			return no_such_mask(event, set, word);
		if (word != copy &&
		    (set->type != MASKS_BITMASK || mask.extra_bits != chosen->extra_bits))
			return error_new("these unit masks of %s cannot be combined", event->name);
		chosen->value |= mask.value;
		chosen->extra_bits = mask.extra_bits;
		chosen->precise |= mask.precise;
	}
	return NULL;
}

void catalog_free(struct catalog *catalog)
{
	vector_for_each(set, &catalog->mask_sets)
		vector_free(&set->masks);
	vector_free(&catalog->mask_sets);
	vector_free(&catalog->events);
	intern_free(&catalog->texts);
}
