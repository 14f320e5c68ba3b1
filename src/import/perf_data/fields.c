#include "import/perf_data/fields.h"

#include "sampling/event.h"

#define WORD sizeof(uint64_t)

#define BEFORE_SAMPLE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_TRAILER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define IN_TRAILER                                                                \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | AFTER_TRAILER_ID | \
	 PERF_SAMPLE_IDENTIFIER)

/* perf lays all of a file's events out so that the id is in one place. 0 is no id. */
static uint64_t find_id(const struct perf_event_attr *first, bool is_sample, struct bytes body)
{
	uint64_t type = first->sample_type;
	size_t words =
		__builtin_popcountll(type & (is_sample ? BEFORE_SAMPLE_ID : AFTER_TRAILER_ID));

	if (!(type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)) ||
	    (!is_sample && !first->sample_id_all))
		return 0;
	if (type & PERF_SAMPLE_IDENTIFIER)
		words = 0;
	bytes_take(&body, is_sample ? words * WORD : body.size - (words + 1) * WORD, 1);
	return bytes_u64(&body);
}

static void take_task_and_time(struct bytes *body, uint64_t type, struct perf_data_fields *fields)
{
	if (type & PERF_SAMPLE_TID) {
		fields->pid = bytes_u32(body);
		fields->tid = bytes_u32(body);
	}
	fields->time = bytes_u64_if(body, type & PERF_SAMPLE_TIME);
}

static void take_counts(struct bytes *body, uint64_t format, struct perf_data_fields *fields)
{
	uint64_t first = bytes_u64(body);
	size_t extras = __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_DATA_READ_LOST));

	bytes_u64_if(body, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	bytes_u64_if(body, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	if (format & PERF_FORMAT_GROUP) {
		fields->counts = bytes_take(body, first, (1 + extras) * WORD);
		return;
	}
	fields->own_count = first;
	fields->own_id = bytes_u64_if(body, format & PERF_FORMAT_ID);
	bytes_u64_if(body, format & PERF_DATA_READ_LOST);
}

static void take_branches(struct bytes *body, uint64_t type, struct perf_data_fields *fields)
{
	uint64_t count = bytes_u64(body);

	bytes_u64_if(body, type & PERF_DATA_BRANCH_INDEX);
	fields->branches = bytes_take(body, count, sizeof(struct perf_branch_entry));
	if (type & PERF_DATA_BRANCH_COUNTERS)
		bytes_take(body, count, WORD);
}

static void take_stack(struct bytes *body, struct perf_data_fields *fields)
{
	struct bytes room = bytes_take(body, bytes_u64(body), 1);

	fields->stack = bytes_take(&room, bytes_u64_if(body, room.size), 1);
	body->overrun |= room.overrun;
}

/* What follows the stack is of no use here. */
static void take_sample(struct bytes *body, const struct perf_event_attr *attributes,
			struct perf_data_fields *fields)
{
	uint64_t type = attributes->sample_type;

	bytes_u64_if(body, type & PERF_SAMPLE_IDENTIFIER);
	fields->address = bytes_u64_if(body, type & PERF_SAMPLE_IP);
	take_task_and_time(body, type, fields);
	bytes_u64_if(body, type & PERF_SAMPLE_ADDR);
	bytes_u64_if(body, type & PERF_SAMPLE_ID);
	bytes_u64_if(body, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU)
		fields->cpu = (uint32_t)bytes_u64(body);
	fields->period = type & PERF_SAMPLE_PERIOD ? bytes_u64(body) : attributes->sample_period;
	if (type & PERF_SAMPLE_READ)
		take_counts(body, attributes->read_format, fields);
	if (type & PERF_SAMPLE_CALLCHAIN)
		fields->chain = bytes_take(body, bytes_u64(body), WORD);
	if (type & PERF_SAMPLE_RAW)
		bytes_take(body, bytes_u32(body), 1);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(body, attributes->branch_sample_type, fields);
	fields->register_abi = bytes_u64_if(body, type & PERF_SAMPLE_REGS_USER);
	if (fields->register_abi != PERF_SAMPLE_REGS_ABI_NONE)
		fields->registers =
			bytes_take(body, __builtin_popcountll(attributes->sample_regs_user), WORD);
	if (type & PERF_SAMPLE_STACK_USER)
		take_stack(body, fields);
}

static void take_trailer(struct bytes *body, const struct perf_event_attr *attributes,
			 struct perf_data_fields *fields)
{
	fields->body = *body;
	if (!attributes->sample_id_all)
		return;
	bytes_take(body,
		   body->size - __builtin_popcountll(attributes->sample_type & IN_TRAILER) * WORD,
		   1);
	take_task_and_time(body, attributes->sample_type, fields);
}

struct error *perf_data_find_fields(const struct perf_data_description *description,
				    struct bytes record, struct perf_data_fields *fields)
{
	*fields = (struct perf_data_fields){ .pid = TASK_RELEASED,
					     .tid = TASK_RELEASED,
					     .cpu = CPU_NOT_RECORDED };
	bytes_copy(&record, &fields->header, sizeof(fields->header));
	if (!description->events.count)
		return error_new("a record comes before any event is described");
	const struct perf_data_event *events = description->events.items;
	bool is_sample = fields->header.type == PERF_RECORD_SAMPLE;
	uint64_t id =
		description->events.count > 1 ? find_id(&events->attributes, is_sample, record) : 0;

	fields->event = id ? map64_get(&description->event_of_id, id) : 0;
	if (fields->event == NO_ID && is_sample)
		return NULL;
	if (fields->event == NO_ID)
		fields->event = 0;
	if (is_sample)
		take_sample(&record, &events[fields->event].attributes, fields);
	else
		take_trailer(&record, &events[fields->event].attributes, fields);
	if (record.overrun && is_sample)
		return error_new("a sample is too short for its fields");
	if (record.overrun)
		return error_new("a record of type %u is too short for its fields",
				 fields->header.type);
	return NULL;
}
