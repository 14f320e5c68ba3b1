#include "sampling/trace_points/listing.h"

#include <fnmatch.h>

#include "sampling/trace_points/catalog_entry.h"
#include "sampling/trace_points/known.h"

enum {
	CODE,
	NAME,
	ALIAS,
	COUNTERS,
	MINIMUM,
	EQUIVALENT,
	AVAILABLE,
	DESCRIPTION,
};

static const struct column columns[] = {
	[CODE] = { "code", "Code", COLUMN_ADDRESS },
	[NAME] = { "name", "Name", COLUMN_TEXT },
	[ALIAS] = { "alias", "Alias", COLUMN_TEXT },
	[COUNTERS] = { "counters", "Counters", COLUMN_TEXT },
	[MINIMUM] = { "minimum", "Minimum", COLUMN_COUNT },
	[EQUIVALENT] = { "equivalent", "Equivalent", COLUMN_TEXT },
	[AVAILABLE] = { "available", "Available", COLUMN_TEXT },
	[DESCRIPTION] = { "description", "Description", COLUMN_TEXT },
};

#define MOST_REASONS 12

struct lister {
	struct trace_point_scope scope;
	struct known_events known;
	VECTOR(struct processor_match) own; /* for each catalog */
	struct map64 verdicts; /* by source and group, where one probe answers for all */
	struct table *table;
	text_list *reasons;
};

static void add_reason(struct lister *lister, const char *reason)
{
	vector_for_each(earlier, lister->reasons)
		if (!strcmp(*earlier, reason))
			return;
	if (lister->reasons->count < MOST_REASONS)
		vector_push(lister->reasons, text_copy(reason));
}

static bool probe(struct lister *lister, struct trace_point *point)
{
	trace_point_probe(point, lister->scope.root);
	if (point->unavailable)
		add_reason(lister, point->unavailable);
	return !point->unavailable;
}

static struct error *resolve(struct lister *lister, const struct known_event *event,
			     struct trace_point *point)
{
	if (event->source == KNOWN_CATALOG) {
		struct catalog_choice choice = { &lister->known.catalogs.items[event->group],
						 event->entry, "", event->name };

		return catalog_resolve(&choice, &lister->own.items[event->group], &lister->scope,
				       point);
	}
	/* Tracepoints are slow to close, and this event needs the same rights. */
	return trace_point_parse(event->source == KNOWN_TRACEPOINT ? "context-switches" :
								     event->name,
				 &lister->scope, point);
}

static bool is_available(struct lister *lister, const struct known_event *event)
{
	uint64_t key = map64_pair(event->source, event->group);
	uint32_t verdict = map64_get(&lister->verdicts, key);
	AUTO_TRACE_POINT struct trace_point point = { 0 };

	if (verdict != NO_ID)
		return verdict;
	AUTO_ERROR struct error *incomplete = resolve(lister, event, &point);

	if (incomplete)
		return false;
	verdict = probe(lister, &point);
	if (event->source == KNOWN_TRACEPOINT || event->source == KNOWN_LIBPFM)
		map64_set(&lister->verdicts, key, verdict);
	return verdict;
}

static bool matches(const struct known_event *event, const char *pattern)
{
	const struct catalog_event *entry = event->entry;
	const char *names[] = { event->name, event->alias, entry ? entry->old_spelling : NULL,
				entry ? entry->equivalent : NULL };
	uint64_t code;

	if (!pattern)
		return true;
	if (text_to_unsigned(pattern, &code))
		return entry && entry->code == code;
	bool is_glob = strpbrk(pattern, "*?[");

	array_for_each(name, names)
		if (*name && (is_glob ? !fnmatch(pattern, *name, FNM_CASEFOLD) :
					!!strcasestr(*name, pattern)))
			return true;
	/* All tracepoints have one description, so it tells none apart. */
	return event->source != KNOWN_TRACEPOINT && strcasestr(event->description, pattern);
}

/* A catalog has a row for each event, so its unit masks go into the description. */
static char *describe(const struct lister *lister, const struct known_event *event)
{
	char *text = text_copy(event->description);

	if (!event->entry || event->entry->mask_set == NO_ID)
		return text;
	const struct catalog *catalog = &lister->known.catalogs.items[event->group];
	const struct catalog_mask_set *set = &catalog->mask_sets.items[event->entry->mask_set];
	AUTO_FREE char *masks = catalog_mask_list(set);

	if (masks && set->type != MASKS_MANDATORY)
		text_append(&text, "%s(masks: %s)", *text ? " " : "", masks);
	return text;
}

static void add_row(struct lister *lister, const struct known_event *event, bool available)
{
	struct table *table = lister->table;
	struct cell *cells = table_add_row(table, table->rows.count);
	AUTO_FREE char *description = describe(lister, event);

	if (event->source != KNOWN_PMU && event->source != KNOWN_TRACEPOINT)
		cells[CODE] = cell_integer(event->code);
	cells[NAME] = table_text(table, "%s", event->name);
	if (event->alias)
		cells[ALIAS] = table_text(table, "%s", event->alias);
	cells[AVAILABLE] = cell_text(available ? "yes" : "no");
	cells[DESCRIPTION] = table_text(table, "%s", description);
	if (!event->entry)
		return;
	AUTO_FREE char *counters = catalog_counter_list(event->entry);

	cells[COUNTERS] = table_text(table, "%s", counters ? counters : "any");
	if (event->entry->minimum)
		cells[MINIMUM] = cell_integer(event->entry->minimum);
	if (event->entry->equivalent)
		cells[EQUIVALENT] = table_text(table, "%s", event->entry->equivalent);
}

/* A trace point that no list has, such as r01c2 or p5:0x16, gets a row of its own. */
static void add_typed(struct lister *lister, const char *text)
{
	AUTO_TRACE_POINT struct trace_point point = { 0 };
	AUTO_ERROR struct error *error = trace_point_parse(text, &lister->scope, &point);

	if (error) {
		add_reason(lister, error->message);
		return;
	}
	struct known_event event = { KNOWN_PMU, point.name };
	bool available = probe(lister, &point);

	event.description = point.note ? point.note : "";
	add_row(lister, &event, available);
	if (point.encodings.count)
		table_cells(lister->table, 0)[CODE] = cell_integer(point.encodings.items[0].config);
}

static void add_rows(struct lister *lister, const struct event_query *query)
{
	vector_for_each(catalog, &lister->known.catalogs)
		vector_push(&lister->own, processor_find(query->root, catalog->processors));
	vector_for_each(event, &lister->known.events)
		if (event->source != KNOWN_CATALOG_MASK && matches(event, query->pattern))
			add_row(lister, event, is_available(lister, event));
	if (!lister->table->rows.count && query->pattern && !query->catalog)
		add_typed(lister, query->pattern);
	if (lister->known.tracepoints_missing)
		add_reason(lister, lister->known.tracepoints_missing);
}

struct error *event_listing_make(const struct event_query *query, struct table *table,
				 text_list *reasons)
{
	struct lister lister = { { query->root, "arm11", "" }, .table = table, .reasons = reasons };
	struct error *error = NULL;

	*table = TABLE_OF(columns);
	if (query->catalog)
		error = known_events_add_catalog(&lister.known, query->catalog, false);
	else
		known_events_gather(&lister.known, &lister.scope);
	if (!error)
		add_rows(&lister, query);
	vector_for_each(own, &lister.own)
		vector_free(&own->cpus);
	vector_free(&lister.own);
	map64_free(&lister.verdicts);
	known_events_free(&lister.known);
	return error;
}
