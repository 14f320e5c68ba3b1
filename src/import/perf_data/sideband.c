#include "import/perf_data/sideband.h"

#include <sys/sysmacros.h>

#include "base/text.h"
#include "sampling/sources/perf/decode.h"

/* These return whether the record makes an event. They need not check for an overrun. */

static void take_identity(struct bytes *body, uint16_t misc, struct code_mapping *mapping,
			  struct build_id_text *build_id)
{
	if (misc & PERF_DATA_MAPPING_HAS_BUILD_ID) {
		uint8_t size = bytes_u32(body);
		struct bytes id = bytes_take(body, PERF_DATA_BUILD_ID_BYTES, 1);

		id.size = MIN(id.size, size);
		*build_id = perf_data_build_id_text(id);
		mapping->build_id = id.size ? build_id->text : NULL;
		return;
	}
	uint32_t major = bytes_u32(body), minor = bytes_u32(body);

	mapping->device = makedev(major, minor);
	mapping->inode = bytes_u64(body);
	mapping->generation = bytes_u64(body);
}

static bool take_mapping(const struct perf_data_description *description,
			 struct perf_event_header header, struct bytes *body, struct event *event,
			 struct build_id_text *build_id)
{
	struct code_mapping *mapping = &event->mapping;
	int mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool is_code = !(header.misc & PERF_RECORD_MISC_MMAP_DATA);

	event->kind = EVENT_MAPPING;
	event->pid = bytes_u32(body);
	event->tid = bytes_u32(body);
	*mapping = (struct code_mapping){ .start = bytes_u64(body) };
	mapping->size = bytes_u64(body);
	mapping->file_offset = bytes_u64(body);
	if (header.type == PERF_RECORD_MMAP2) {
		take_identity(body, header.misc, mapping, build_id);
		bytes_u64(body);
	}
	mapping->path = bytes_text(body);
	if (!mapping->build_id)
		mapping->build_id = perf_data_build_id(
			description, text_starts_with(mapping->path, PERF_DATA_KERNEL) ?
					     PERF_DATA_KERNEL :
					     mapping->path);
	if (mode == PERF_RECORD_MISC_KERNEL)
		event->pid = PERF_DATA_KERNEL_PID;
	return is_code && mode != PERF_RECORD_MISC_GUEST_KERNEL &&
	       mode != PERF_RECORD_MISC_GUEST_USER;
}

static bool take_kernel_symbol(struct bytes *body, struct event *event)
{
	event->kind = EVENT_MAPPING;
	event->pid = PERF_DATA_KERNEL_PID;
	event->mapping = (struct code_mapping){ .start = bytes_u64(body) };
	event->mapping.size = bytes_u32(body);
	uint16_t flags = bytes_u32(body) >> 16;

	event->mapping.path = bytes_text(body);
	return !(flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
}

static bool take_name(struct perf_event_header header, struct bytes *body, struct event *event)
{
	event->kind = header.misc & PERF_RECORD_MISC_COMM_EXEC ? EVENT_EXEC : EVENT_RENAME;
	event->pid = bytes_u32(body);
	event->tid = bytes_u32(body);
	event->name = bytes_text(body);
	return true;
}

static bool take_task(struct perf_event_header header, struct bytes *body, struct event *event)
{
	struct perf_task_record record;

	bytes_copy(body, &record, sizeof(record));
	event->kind = header.type == PERF_RECORD_FORK ? EVENT_FORK : EVENT_EXIT;
	event->pid = record.pid;
	event->tid = record.tid;
	event->parent.pid = record.parent_pid;
	event->parent.tid = record.parent_tid;
	/* perf makes up a fork for each task that it finds. Their names and mappings follow. */
	return event->kind == EVENT_EXIT || !(header.misc & PERF_RECORD_MISC_FORK_EXEC);
}

bool perf_data_is_sideband(uint32_t type)
{
	return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 ||
	       type == PERF_RECORD_KSYMBOL || type == PERF_RECORD_COMM ||
	       type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT;
}

struct error *perf_data_convert_sideband(const struct perf_data_description *description,
					 const struct perf_data_fields *fields,
					 struct event_sink *sink)
{
	struct perf_event_header header = fields->header;
	struct event event = { .time = fields->time };
	struct bytes body = fields->body;
	struct build_id_text build_id;
	bool used;

	if (header.type == PERF_RECORD_MMAP || header.type == PERF_RECORD_MMAP2)
		used = take_mapping(description, header, &body, &event, &build_id);
	else if (header.type == PERF_RECORD_KSYMBOL)
		used = take_kernel_symbol(&body, &event);
	else if (header.type == PERF_RECORD_COMM)
		used = take_name(header, &body, &event);
	else
		used = take_task(header, &body, &event);
	if (body.overrun)
		return error_new("a record of type %u is too short for its fields", header.type);
	if (used)
		sink->accept(sink, &event);
	return NULL;
}
