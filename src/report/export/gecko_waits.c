/* Single waits as the Gecko format's markers of an interval, with their objects and wakers. */
#include "profile/waits/tables.h"
#include "report/export/gecko.h"

/* The reader holds the whole file as one string, and a marker takes about 400 bytes. */
#define MOST_MARKERS 200000

#define PHASE_INTERVAL 1

enum field {
	FIELD_OBJECT,
	FIELD_KIND,
	FIELD_CALL,
	FIELD_FUNCTION,
	FIELD_WAKER,
	FIELD_WAKER_TID,
	FIELD_WAKER_FUNCTION,
	FIELD_COUNT,
};

static const struct {
	const char *key, *label;
} fields[FIELD_COUNT] = {
	{ "object", "Object" },
	{ "kind", "Kind" },
	{ "syscall", "System call" },
	{ "function", "Function" },
	{ "waker", "Waker" },
	{ "waker_tid", "Waker's TID" },
	{ "waker_function", "Waker's function" },
};

static int compare_waits(const void *a, const void *b, void *survey)
{
	const struct wait *left = a, *right = b;

	return COMPARE(wait_place(survey, left->key)->thread, wait_place(survey, right->key)->thread) ?:
		       COMPARE(left->span.from, right->span.from);
}

void gecko_waits_make(struct gecko_waits *waits, const struct export_source *source,
		      text_list *notes)
{
	struct wait_query query = { &waits->survey, source->selection->interval, source->filter };

	wait_survey_update(&waits->survey, source->selection);
	waits->all = waits_longest(&query, MOST_MARKERS);
	if (waits->all.count == MOST_MARKERS)
		vector_push(notes, text_format("only the %s longest waits are markers",
					       text_grouped(MOST_MARKERS).text));
	if (waits->all.count)
		qsort_r(waits->all.items, waits->all.count, sizeof(struct wait), compare_waits,
			&waits->survey);
}

void gecko_waits_free(struct gecko_waits *waits)
{
	wait_survey_free(&waits->survey);
	vector_free(&waits->all);
}

static const char *name_of(const struct profile *profile, uint32_t function)
{
	return function == NO_ID ? NULL : profile_function_name(profile, function);
}

/* A marker's stack is a little profile with one sample. */
static void write_stack(yajl_gen json, uint32_t tid, uint32_t stack, uint64_t time)
{
	json_open_object(json, "stack");
	json_integer_member(json, "tid", tid);
	gecko_open_table(json, "samples", (const char *[]){ "stack", "time", NULL });
	yajl_gen_array_open(json);
	yajl_gen_integer(json, stack);
	json_milliseconds(json, time);
	yajl_gen_array_close(json);
	gecko_close_table(json);
	yajl_gen_map_close(json);
}

void gecko_write_wait_marker(yajl_gen json, const struct wait_survey *survey, struct wait wait,
			     struct intern_pool *strings, uint32_t stack)
{
	const struct profile *profile = survey->profile;
	const struct wait_place *place = wait_place(survey, wait.key);
	uint32_t tid = waker_tid(profile, place->key.waker);
	AUTO_FREE char *waker = waker_name(profile, place->key.waker);
	AUTO_FREE char *number = tid ? text_format("%u", tid) : NULL;
	AUTO_FREE char *name = text_format("Wait: %s", object_kind_name(profile, place->object));
	const char *values[FIELD_COUNT] = {
		object_label(profile, place->object),
		object_kind_name(profile, place->object),
		profile_string(profile, profile_context(profile, place->key.context).call),
		name_of(profile, place->function),
		waker,
		number,
		name_of(profile, place->waker_function),
	};

	yajl_gen_array_open(json);
	yajl_gen_integer(json, intern_text(strings, name));
	json_milliseconds(json, wait.span.from);
	json_milliseconds(json, wait.span.to);
	yajl_gen_integer(json, PHASE_INTERVAL);
	yajl_gen_integer(json, GECKO_OTHER);
	yajl_gen_map_open(json);
	json_text_member(json, "type", "Wait");
	for (enum field field = 0; field < FIELD_COUNT; field++)
		if (values[field] && *values[field])
			json_text_member(json, fields[field].key, values[field]);
	if (stack != NO_ID)
		write_stack(json, profile_thread(profile, place->thread)->tid, stack,
			    wait.span.from);
	yajl_gen_map_close(json);
	yajl_gen_array_close(json);
}

void gecko_write_wait_schema(yajl_gen json)
{
	yajl_gen_map_open(json);
	json_text_member(json, "name", "Wait");
	json_text_member(json, "chartLabel", "{marker.data.object}");
	json_text_member(json, "tableLabel",
			 "{marker.data.object} {marker.data.waker} {marker.data.waker_function}");
	json_open_array(json, "display");
	json_string(json, "marker-chart");
	json_string(json, "marker-table");
	yajl_gen_array_close(json);
	json_open_array(json, "data");
	array_for_each(field, fields) {
		yajl_gen_map_open(json);
		json_text_member(json, "key", field->key);
		json_text_member(json, "label", field->label);
		json_text_member(json, "format", "string");
		json_string(json, "searchable");
		yajl_gen_bool(json, true);
		yajl_gen_map_close(json);
	}
	yajl_gen_array_close(json);
	yajl_gen_map_close(json);
}
