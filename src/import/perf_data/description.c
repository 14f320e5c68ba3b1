#include "import/perf_data/description.h"

#include <stdio.h>

#include "base/file.h"
#include "base/secrets.h"
#include "sampling/trace_points/linux_names.h"

#define MOST_EVENTS 8192
#define LONGEST_COMMAND 4096

/* The field that holds a build id also has room for its size. */
#define BUILD_ID_FIELD_SIZE 24

struct error *perf_data_add_event(struct perf_data_description *description,
				  struct bytes attributes, struct bytes ids)
{
	struct perf_data_event event = { 0 };

	if (attributes.size < PERF_ATTR_SIZE_VER0)
		return error_new("an event's attributes are too short");
	if (description->events.count == MOST_EVENTS)
		return error_new("it has more than %d events", MOST_EVENTS);
	memcpy(&event.attributes, attributes.at, MIN(attributes.size, sizeof(event.attributes)));
	while (ids.size >= sizeof(uint64_t))
		map64_set(&description->event_of_id, bytes_u64(&ids), description->events.count);
	vector_push(&description->events, event);
	return NULL;
}

static const char *take_text(struct perf_data_description *description, struct bytes *body)
{
	struct bytes text = bytes_take(body, bytes_u32(body), 1);
	size_t length = strnlen((const char *)text.at, text.size);

	if (!length)
		return NULL;
	return intern_get(&description->texts, intern_bytes(&description->texts, text.at, length));
}

static void take_command(struct perf_data_description *description, struct bytes *body)
{
	AUTO_VECTOR VECTOR(char) words = { 0 };

	for (uint32_t left = bytes_u32(body); left && !body->overrun; left--) {
		const char *word = take_text(description, body) ?: "";

		if (!words.count)
			word = file_base_name(word);
		vector_append(&words, word, strlen(word) + 1);
		if (words.count > LONGEST_COMMAND)
			break;
	}
	if (!words.count || body->overrun)
		return;
	AUTO_FREE char *command = secrets_join_packed(words.items, words.count);

	description->command = intern_copy(&description->texts, command);
}

static void take_event_names(struct perf_data_description *description, struct bytes *body)
{
	uint32_t count = bytes_u32(body), attributes_size = bytes_u32(body);

	for (uint32_t i = 0; i < count && !body->overrun; i++) {
		bytes_take(body, attributes_size, 1);
		uint32_t id_count = bytes_u32(body);
		const char *name = take_text(description, body);
		struct bytes ids = bytes_take(body, id_count, sizeof(uint64_t));
		uint32_t event =
			id_count ? map64_get(&description->event_of_id, bytes_u64(&ids)) : i;

		if (!body->overrun && event < description->events.count)
			description->events.items[event].name = name;
	}
}

struct build_id_text perf_data_build_id_text(struct bytes id)
{
	struct build_id_text result = { "" };

	for (size_t i = 0; i < MIN(id.size, PERF_DATA_BUILD_ID_BYTES); i++)
		snprintf(result.text + 2 * i, 3, "%02x", id.at[i]);
	return result;
}

static void take_build_id(struct perf_data_description *description, struct bytes *list)
{
	struct perf_event_header header;

	bytes_copy(list, &header, sizeof(header));
	struct bytes body = bytes_take(list, (uint64_t)header.size - sizeof(header), 1);
	int mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;

	bytes_u32(&body);
	struct bytes id = bytes_take(&body, BUILD_ID_FIELD_SIZE, 1);
	const char *path = bytes_text(&body);

	list->overrun |= body.overrun;
	if (body.overrun || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	if (header.misc & PERF_DATA_BUILD_ID_HAS_SIZE)
		id.size = id.at[PERF_DATA_BUILD_ID_BYTES];
	/* Where perf found a vmlinux, it lists the kernel under that file's name. */
	if (mode == PERF_RECORD_MISC_KERNEL && text_starts_with(file_base_name(path), "vmlinux"))
		path = PERF_DATA_KERNEL;
	uint32_t text = intern_text(&description->texts, perf_data_build_id_text(id).text);
	uint32_t key = intern_text(&description->texts, path);

	/* Containers have other files at one path, and the list does not say whose is which. */
	if (map64_intern(&description->build_id_of_path, key, text) != text)
		map64_set(&description->build_id_of_path, key,
			  intern_text(&description->texts, ""));
}

static void take_clock(struct perf_data_description *description, struct bytes *body)
{
	uint32_t version = bytes_u32(body);

	bytes_u32(body);
	uint64_t time_of_day = bytes_u64(body), time_then = bytes_u64(body);

	if (version == 1 && !body->overrun) {
		description->time_of_day = time_of_day;
		description->time_then = time_then;
	}
}

bool perf_data_wants_feature(uint64_t feature)
{
	return feature == PERF_DATA_FEATURE_BUILD_IDS || feature == PERF_DATA_FEATURE_HOST ||
	       feature == PERF_DATA_FEATURE_RELEASE || feature == PERF_DATA_FEATURE_MACHINE ||
	       feature == PERF_DATA_FEATURE_COMMAND || feature == PERF_DATA_FEATURE_EVENT_NAMES ||
	       feature == PERF_DATA_FEATURE_CLOCK;
}

const char *perf_data_refusal(uint64_t feature)
{
	switch (feature) {
	case PERF_DATA_FEATURE_AUX_TRACE:
		return "holds an AUX trace (Intel PT, CoreSight, Arm SPE), which pitop does not "
		       "decode; turn it into samples with `perf inject --itrace --strip`";
	case PERF_DATA_FEATURE_STAT:
		return "comes from `perf stat record`, so it holds counts and no samples";
	case PERF_DATA_FEATURE_DIRECTORY:
		return "is perf's directory format, which pitop does not read; record without "
		       "--threads and --kcore";
	default:
		return NULL;
	}
}

bool perf_data_add_feature(struct perf_data_description *description, uint64_t feature,
			   struct bytes body)
{
	if (feature == PERF_DATA_FEATURE_HOST)
		description->host = take_text(description, &body);
	else if (feature == PERF_DATA_FEATURE_RELEASE)
		description->release = take_text(description, &body);
	else if (feature == PERF_DATA_FEATURE_MACHINE)
		description->machine = take_text(description, &body);
	else if (feature == PERF_DATA_FEATURE_COMMAND)
		take_command(description, &body);
	else if (feature == PERF_DATA_FEATURE_EVENT_NAMES)
		take_event_names(description, &body);
	else if (feature == PERF_DATA_FEATURE_CLOCK)
		take_clock(description, &body);
	while (feature == PERF_DATA_FEATURE_BUILD_IDS && body.size && !body.overrun)
		take_build_id(description, &body);
	return !body.overrun;
}

/* The attributes say how long they are, and the event's ids follow them. */
static struct error *take_event(struct perf_data_description *description, struct bytes body)
{
	struct bytes start = body;

	bytes_u32(&start);
	struct bytes attributes = bytes_take(&body, bytes_u32(&start) ?: PERF_ATTR_SIZE_VER0, 1);

	return perf_data_add_event(description, attributes, body);
}

static void take_update(struct perf_data_description *description, struct bytes *body)
{
	uint64_t kind = bytes_u64(body);
	uint32_t event = map64_get(&description->event_of_id, bytes_u64(body));

	if (kind == PERF_DATA_UPDATE_NAME && event != NO_ID && *bytes_text(body))
		description->events.items[event].name =
			intern_copy(&description->texts, bytes_text(body));
}

struct error *perf_data_describe(struct perf_data_description *description, struct bytes record)
{
	struct bytes body = record;
	struct perf_event_header header;

	bytes_copy(&body, &header, sizeof(header));
	if (header.type == PERF_DATA_RECORD_EVENT)
		return take_event(description, body);
	if (header.type == PERF_DATA_RECORD_EVENT_UPDATE)
		take_update(description, &body);
	if (header.type == PERF_DATA_RECORD_BUILD_ID)
		take_build_id(description, &record);
	if (header.type == PERF_DATA_RECORD_FEATURE) {
		uint64_t feature = bytes_u64(&body);

		body.overrun = !perf_data_add_feature(description, feature, body);
	}
	if (body.overrun || record.overrun)
		return error_new("a record of type %u is too short for its contents", header.type);
	return NULL;
}

const char *perf_data_build_id(const struct perf_data_description *description, const char *path)
{
	uint32_t id =
		map64_get(&description->build_id_of_path, intern_find(&description->texts, path));
	const char *text = id == NO_ID ? "" : intern_get(&description->texts, id);

	return *text ? text : NULL;
}

char *perf_data_event_name(const struct perf_data_event *event)
{
	const struct perf_event_attr *attributes = &event->attributes;

	if (event->name)
		return text_copy(event->name);
	for (size_t i = 0; i < linux_name_count; i++)
		if (linux_names[i].type == attributes->type &&
		    linux_names[i].config == attributes->config)
			return text_copy(linux_names[i].name);
	if (attributes->type == PERF_TYPE_RAW)
		return text_format("r%llx", attributes->config);
	if (attributes->type == PERF_TYPE_TRACEPOINT)
		return text_format("tracepoint-%llu", attributes->config);
	return text_format("type-%u-0x%llx", attributes->type, attributes->config);
}

void perf_data_description_free(struct perf_data_description *description)
{
	vector_free(&description->events);
	map64_free(&description->event_of_id);
	map64_free(&description->build_id_of_path);
	intern_free(&description->texts);
}
