#include "sampling/trace_points/catalog_entry.h"

#include "base/text.h"
#include "sampling/trace_points/linux_names.h"
#include "sampling/trace_points/pmu.h"

/* AMD keeps the high bits of a twelve-bit code above the register's other fields. */
static uint64_t x86_config(uint64_t code, const struct catalog_mask *mask)
{
	return (code & 0xff) | (code & 0xf00) << 24 | (mask->value & 0xff) << 8 | mask->extra_bits;
}

/* Adds the code for the cores that are the catalog's own. Returns false if there are none. */
static bool add_native(uint64_t config, const struct processor_match *own, const char *root,
		       struct trace_point *point)
{
	if (!own->cpus.count)
		return false;
	pmu_add_core_encodings(root, PERF_TYPE_RAW, config, point);
	for (size_t i = point->encodings.count; i-- && !own->all;) {
		struct trace_point_encoding *encoding = &point->encodings.items[i];

		if (!encoding->cpus.count ||
		    !id_vector_contains(&own->cpus, encoding->cpus.items[0]))
			trace_point_drop_encoding(point, i);
	}
	return point->encodings.count;
}

static void apply_limits(const struct catalog_choice *choice, unsigned int n,
			 struct trace_point *point)
{
	const struct catalog_event *event = choice->event;

	point->minimum_period = event->minimum;
	point->counters = event->counters == CATALOG_ANY_COUNTER ? 0 : event->counters;
	if (event->needs_more) {
		trace_point_set_unavailable(point,
					    "its code alone does not program it: it needs "
					    "a unit_masks file, or another unit than the counters");
		return;
	}
	if (!n || !point->counters)
		return;
	int counter = catalog_general_counter(choice->catalog, n);
	AUTO_FREE char *list = catalog_counter_list(event);

	if (counter < 0)
		trace_point_set_unavailable(point, "%s has fewer than %u general counters",
					    choice->catalog->name, n);
	else if (!(event->counters >> counter & 1))
		trace_point_set_unavailable(point,
					    "%s runs only on this processor's counter %s, and this "
					    "setting is its counter %d",
					    event->name, list, counter);
}

struct error *catalog_resolve(const struct catalog_choice *choice,
			      const struct processor_match *own,
			      const struct trace_point_scope *scope, struct trace_point *point)
{
	const struct catalog_event *event = choice->event;
	/* An equivalent is of the event with its default mask. */
	const struct linux_name *equivalent =
		event->equivalent && !*choice->masks ? linux_name_find(event->equivalent) : NULL;
	struct catalog_mask mask;

	TRY(catalog_choose_masks(choice->catalog, event, choice->masks, &mask));
	uint64_t config = own->is_x86 ? x86_config(event->code, &mask) : event->code;
	bool is_native = add_native(config, own, scope->root, point);

	if (!is_native && equivalent) {
		linux_name_resolve(equivalent, scope->root, point);
		trace_point_add_note(point, "%s is counted as %s%s%s", choice->label, point->name,
				     event->partly ? ", which sees only " : "",
				     event->partly ? event->partly : "");
		return NULL;
	}
	point->name = text_format("%s:%s%s%s", choice->catalog->name, event->name,
				  *choice->masks ? ":" : "", choice->masks);
	if (!is_native) {
		trace_point_set_unavailable(point,
					    "%s is not this machine's hardware, and Linux has no "
					    "equivalent of this event",
					    choice->catalog->name);
		return NULL;
	}
	if (!own->all)
		trace_point_add_note(point, "counted only on the %s cores", choice->catalog->name);
	point->precise = mask.precise;
	apply_limits(choice, scope->counter, point);
	return NULL;
}
