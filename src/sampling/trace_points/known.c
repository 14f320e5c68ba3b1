#include "sampling/trace_points/known.h"

#include "base/file.h"
#include "config/catalog/load.h"
#include "os/tracefs.h"
#include "sampling/trace_points/libpfm.h"
#include "sampling/trace_points/linux_names.h"
#include "sampling/trace_points/pmu.h"

/* Masks are shared between events, so their names can be many more than a catalog's lines. */
#define MOST_NAMES_WITH_MASKS 100000

static PRINTF_LIKE(2) const char *keep(struct known_events *known, const char *format, ...)
{
	AUTO_FREE char *text = TEXT_FORMAT_ARGUMENTS(format);

	return intern_copy(&known->texts, text_make_safe(text));
}

static void add_linux_names(struct known_events *known)
{
	for (const struct linux_name *event = linux_names; event < linux_names + linux_name_count;
	     event++)
		vector_push(&known->events,
			    (struct known_event){ KNOWN_LINUX, event->name, event->alias,
						  event->description, event->config });
}

static void add_pmu_events(struct known_events *known, const char *root)
{
	CLEANUP(pmu_event_list_free) pmu_event_list events = { 0 };

	pmu_list_events(root, &events);
	vector_for_each(event, &events)
		vector_push(&known->events,
			    (struct known_event){
				    KNOWN_PMU, keep(known, "%s", event->name), NULL,
				    keep(known, "The kernel's name for %s", event->definition) });
}

static void add_libpfm_event(const struct libpfm_event *event, void *context)
{
	struct known_events *known = context;

	vector_push(&known->events,
		    (struct known_event){ KNOWN_LIBPFM, keep(known, "%s", event->name), NULL,
					  keep(known, "%s", event->description), event->code,
					  event->pmu_id });
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static struct error *add_tracepoints(struct known_events *known, const char *root)
{
	AUTO_TEXT_LIST text_list names = { 0 };
	AUTO_CLOSE int fd = -1;

	TRY(tracefs_open(root, &fd));
	TRY(tracefs_list(fd, &names));
	vector_sort(&names, compare_texts);
	vector_for_each(name, &names)
		vector_push(&known->events,
			    (struct known_event){ KNOWN_TRACEPOINT, keep(known, "%s", *name), NULL,
						  "A tracepoint in the kernel" });
	return NULL;
}

static void add_masks(struct known_events *known, const struct catalog *catalog,
		      struct known_event event)
{
	const char *name = event.name;

	if (event.entry->mask_set == NO_ID)
		return;
	event.source = KNOWN_CATALOG_MASK;
	event.alias = NULL;
	vector_for_each(mask, &catalog->mask_sets.items[event.entry->mask_set].masks) {
		if (known->events.count >= MOST_NAMES_WITH_MASKS)
			return;
		if (!mask->name)
			continue;
		event.name = keep(known, "%.255s:%.255s", name, mask->name);
		event.description = mask->description;
		vector_push(&known->events, event);
	}
}

struct error *known_events_add_catalog(struct known_events *known, const char *name_or_path,
				       bool qualified)
{
	vector_push(&known->catalogs, (struct catalog){ 0 });
	struct catalog *catalog = vector_last(&known->catalogs);

	TRY(catalog_load(catalog, name_or_path));
	vector_for_each(entry, &catalog->events) {
		struct known_event event = {
			KNOWN_CATALOG,
			qualified ? keep(known, "%s:%s", catalog->name, entry->name) : entry->name,
			entry->alias,
			entry->description,
			entry->code,
			known->catalogs.count - 1,
			entry,
		};

		vector_push(&known->events, event);
		add_masks(known, catalog, event);
	}
	return NULL;
}

void known_events_gather(struct known_events *known, const struct trace_point_scope *scope)
{
	if (*scope->catalog)
		error_free(known_events_add_catalog(known, scope->catalog, false));
	add_linux_names(known);
	add_pmu_events(known, scope->root);
	libpfm_list(add_libpfm_event, known);
	array_for_each(builtin, builtin_catalogs)
		error_free(known_events_add_catalog(known, builtin->name, true));
	AUTO_ERROR struct error *error = add_tracepoints(known, scope->root);

	if (error)
		known->tracepoints_missing = text_copy(error->message);
}

void known_events_free(struct known_events *known)
{
	vector_for_each(catalog, &known->catalogs)
		catalog_free(catalog);
	vector_free(&known->catalogs);
	vector_free(&known->events);
	free(known->tracepoints_missing);
	intern_free(&known->texts);
}
