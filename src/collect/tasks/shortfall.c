#include "collect/tasks/shortfall.h"

#define MOST_NAMES 3

bool shortfall_add(struct shortfall *shortfall, struct recorder *recorder, const char *key,
		   const char *name)
{
	text_list *names = &shortfall->names;
	AUTO_FREE char *fact = NULL;

	if (names->count > MOST_NAMES)
		return false;
	vector_for_each(known, names)
		if (!strcmp(*known, name))
			return false;
	vector_push(names, text_copy(name));
	for (size_t i = 0; i < MIN(names->count, MOST_NAMES); i++)
		text_append(&fact, "%s%s", i ? ", " : "", names->items[i]);
	if (names->count > MOST_NAMES)
		text_append(&fact, " and others");
	recorder_fact(recorder, key, fact);
	return names->count == 1;
}
