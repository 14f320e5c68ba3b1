#include "sampling/trace_points/completion.h"

#include <strings.h>

#include "sampling/trace_points/known.h"

struct completer {
	struct known_events known;
	unsigned int number_catalog; /* the index of the catalog of bare numbers */
};

enum rank {
	RANK_SAME,
	RANK_PREFIX,
	RANK_PART,
	RANK_DESCRIPTION,
	RANK_NONE,
};

struct completer *completer_new(const struct trace_point_scope *scope)
{
	struct completer *completer = memory_new(struct completer);
	struct known_events *known = &completer->known;

	known_events_gather(known, scope);
	/* The section's own catalog, if it has one, is the first. */
	for (size_t i = 0; i < known->catalogs.count && !*scope->catalog; i++)
		if (!strcmp(known->catalogs.items[i].name, scope->number_catalog))
			completer->number_catalog = i;
	return completer;
}

static enum rank rank_name(const char *name, const char *typed)
{
	const char *at = name ? strcasestr(name, typed) : NULL;

	if (at != name || !at)
		return at ? RANK_PART : RANK_NONE;
	return name[strlen(typed)] ? RANK_PREFIX : RANK_SAME;
}

/* What was typed after "CATALOG:" if that is the entry's catalog, or else NULL. */
static const char *after_catalog(const struct completer *completer, const struct known_event *event,
				 const char *typed)
{
	const char *catalog = completer->known.catalogs.items[event->group].name;
	size_t length = strlen(catalog);

	return !strncasecmp(typed, catalog, length) && typed[length] == ':' ? typed + length + 1 :
									      NULL;
}

static enum rank rank_event(const struct completer *completer, const struct known_event *event,
			    const char *typed)
{
	bool is_entry = event->source == KNOWN_CATALOG;
	const char *word = is_entry ? after_catalog(completer, event, typed) : NULL;
	uint64_t code;

	if (text_to_unsigned(word ? word : typed, &code))
		return is_entry && event->code == code &&
				       (word || event->group == completer->number_catalog) ?
			       RANK_SAME :
			       RANK_NONE;
	enum rank by_name = rank_name(event->name, typed);
	enum rank by_alias = rank_name(event->alias, word ? word : typed);

	/* An alias is a trace point only after its catalog's name. */
	if (is_entry && !word)
		by_alias = MAX(by_alias, RANK_PART);
	if (MIN(by_name, by_alias) != RANK_NONE)
		return MIN(by_name, by_alias);
	return event->source != KNOWN_TRACEPOINT && strcasestr(event->description, typed) ?
		       RANK_DESCRIPTION :
		       RANK_NONE;
}

void completer_search(const struct completer *completer, const char *typed, size_t most,
		      completion_list *found)
{
	const struct known_events *known = &completer->known;
	AUTO_FREE enum rank *ranks = memory_new_array(enum rank, known->events.count);

	found->count = 0;
	for (size_t i = 0; i < known->events.count; i++)
		ranks[i] = rank_event(completer, &known->events.items[i], typed);
	for (enum rank rank = RANK_SAME; rank < RANK_NONE; rank++)
		for (size_t i = 0; i < known->events.count && found->count < most; i++)
			if (ranks[i] == rank)
				vector_push(found, (struct completion){
							   known->events.items[i].name,
							   known->events.items[i].description });
}

void completer_free(struct completer *completer)
{
	if (completer)
		known_events_free(&completer->known);
	free(completer);
}
