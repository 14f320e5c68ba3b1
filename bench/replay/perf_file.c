#include "perf_file.h"

#include <linux/perf_event.h>
#include <string.h>

#define PIPE_HEADER_SIZE 16
#define RECORD_ATTRIBUTES 64
#define RECORD_FINISHED_ROUND 68

struct record {
	struct perf_event_header header;
	uint64_t words[600];
	size_t count;
};

static void add(struct record *record, uint64_t word)
{
	record->words[record->count++] = word;
}

static void add_bytes(struct record *record, const void *bytes, size_t size)
{
	size_t words = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);

	record->words[record->count + words - 1] = 0;
	memcpy(record->words + record->count, bytes, size);
	record->count += words;
}

static void put(struct perf_file *file, struct record *record, uint32_t type)
{
	record->header = (struct perf_event_header){ type, PERF_RECORD_MISC_USER,
						     sizeof(record->header) +
							     record->count * sizeof(uint64_t) };
	fwrite(record, record->header.size, 1, file->out);
	record->count = 0;
}

static void accept(struct event_sink *sink, const struct event *event)
{
	struct perf_file *file = container_of(sink, struct perf_file, sink);
	uint64_t ids = (uint64_t)event->tid << 32 | event->pid;
	struct record record;

	record.count = 0;
	if (event->kind == EVENT_SAMPLE) {
		add(&record, event->sample.user_frames[0]);
		add(&record, ids);
		add(&record, event->time);
		add(&record, event->sample.user_frame_count + 1);
		add(&record, PERF_CONTEXT_USER);
		add_bytes(&record, event->sample.user_frames,
			  event->sample.user_frame_count * sizeof(uint64_t));
		put(file, &record, PERF_RECORD_SAMPLE);
	} else if (event->kind == EVENT_MAPPING) {
		add(&record, ids);
		add(&record, event->mapping.start);
		add(&record, event->mapping.size);
		add(&record, event->mapping.file_offset);
		add_bytes(&record, event->mapping.path, strlen(event->mapping.path) + 1);
		put(file, &record, PERF_RECORD_MMAP);
	} else if (event->kind == EVENT_EXEC) {
		add(&record, ids);
		add_bytes(&record, event->name, strlen(event->name) + 1);
		put(file, &record, PERF_RECORD_COMM);
	}
	if (event->kind == EVENT_SAMPLE && !event->sample.cpu)
		put(file, &record, RECORD_FINISHED_ROUND);
}

void perf_file_start(struct perf_file *file, FILE *out, uint64_t period)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period,
		.sample_type =
			PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
	};
	struct record record = { 0 };

	*file = (struct perf_file){ { accept }, out };
	fputs("PERFILE2", out);
	fwrite(&(uint64_t){ PIPE_HEADER_SIZE }, sizeof(uint64_t), 1, out);
	add_bytes(&record, &attributes, sizeof(attributes));
	add(&record, 1);
	put(file, &record, RECORD_ATTRIBUTES);
}
