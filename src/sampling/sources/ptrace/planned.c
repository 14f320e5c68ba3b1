#include "sampling/sources/ptrace/planned.h"

#include <string.h>

#include "base/memory.h"
#include "os/process_memory.h"

/* A read costs about the same for a page as for a word, and a runtime's frames lie together. */
#define PAGE_BYTES 4096
#define KEPT_PAGES 61

struct kept_page {
	uint64_t start, sample;
	bool is_readable;
	uint8_t bytes[PAGE_BYTES];
};

struct planned_room {
	struct capture_memory memory;
	uint32_t tid;
	uint64_t sample; /* counts from 1: a page is kept for one sample alone */
	struct stack_copy stack;
	struct kept_page pages[KEPT_PAGES];
	struct capture_run run;
};

static const uint8_t *page_at(struct planned_room *room, uint64_t start)
{
	struct kept_page *page = &room->pages[start / PAGE_BYTES % KEPT_PAGES];

	if (page->start != start || page->sample != room->sample) {
		page->start = start;
		page->sample = room->sample;
		page->is_readable = process_memory_read_once(room->tid, start, page->bytes,
							     PAGE_BYTES) == PAGE_BYTES;
	}
	return page->is_readable ? page->bytes : NULL;
}

static bool read_memory(struct capture_memory *memory, uint64_t address, void *to, size_t size)
{
	struct planned_room *room = container_of(memory, struct planned_room, memory);
	uint64_t in_stack = address - room->run.thread.registers[CAPTURE_SP];

	if (in_stack < room->stack.size && size <= room->stack.size - in_stack)
		return memcpy(to, room->stack.bytes + in_stack, size);
	for (size_t done = 0, length; done < size; done += length) {
		uint64_t offset = (address + done) % PAGE_BYTES;
		const uint8_t *page = page_at(room, address + done - offset);

		if (!page)
			return false;
		length = MIN(size - done, PAGE_BYTES - offset);
		memcpy((uint8_t *)to + done, page + offset, length);
	}
	return true;
}

void planned_read(struct planned_reader *reader, const struct capture_plan *plan,
		  struct planned_thread thread, struct sample_event *sample)
{
	if (sample->user != USER_NATIVE || !sample->stack.size)
		return;
	struct planned_room *room = reader->room ?: memory_new(struct planned_room);

	reader->room = room;
	room->memory.read = read_memory;
	room->tid = thread.tid;
	room->sample++;
	room->stack = sample->stack;
	room->run.memory = &room->memory;
	memcpy(room->run.thread.registers, sample->registers.value, sizeof(sample->registers));
	room->run.thread.thread_pointer = thread.thread_pointer;
	room->run.thread.tid = thread.own_tid;
	sample->captured = capture_run(&room->run, plan);
}

void planned_reader_free(struct planned_reader *reader)
{
	free(reader->room);
	reader->room = NULL;
}
