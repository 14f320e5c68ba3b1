#include "sampling/samplers/memory/stack_use.h"

#include <errno.h>

#include "base/clock.h"
#include "base/file.h"

/* More than this without access is an allocator's reserve, not the guard of a stack. */
#define LARGEST_GUARD (1 << 20)

/* The thread's notes: the stack that it was last seen on. */
enum {
	STACK_START,
	STACK_END
};

/*
 * Only the main stack, and writable memory right above a guard, are known to be stacks. The top
 * of a coroutine's stack in the heap cannot be told.
 */
static void read_regions(const char *root, struct task_id id, struct stack_regions *known)
{
	AUTO_FREE char *maps = file_read_text("%s/proc/%u/task/%u/maps", root, id.pid, id.tid);
	uint64_t guard_end = 0;

	known->pid = id.pid;
	known->regions.count = 0;
	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
		struct stack_region region = { strtoull(line, &line, 16) };

		if (*line != '-')
			continue;
		region.end = strtoull(line + 1, &line, 16);
		if (text_ends_with(line, " [stack]") ||
		    (region.start == guard_end && text_starts_with(line, " rw") &&
		     !strchr(line, '/')))
			vector_push(&known->regions, region);
		if (text_starts_with(line, " ---") && region.end - region.start <= LARGEST_GUARD)
			guard_end = region.end;
	}
}

static bool find_stack(const char *root, struct watched *thread, uint64_t pointer,
		       struct stack_regions *known)
{
	if (pointer >= thread->notes[STACK_START] && pointer < thread->notes[STACK_END])
		return true;
	if (known->pid != thread->id.pid)
		read_regions(root, thread->id, known);
	size_t at = vector_partition_point(&known->regions, it->end <= pointer);

	if (at >= known->regions.count || known->regions.items[at].start > pointer)
		return false;
	thread->notes[STACK_START] = known->regions.items[at].start;
	thread->notes[STACK_END] = known->regions.items[at].end;
	return true;
}

/* The file says "running", or ends in the stack pointer and the program counter. */
static uint64_t parse_stack_pointer(char *text)
{
	char *space = text ? strrchr(text, ' ') : NULL;

	if (!space)
		return 0;
	*space = '\0';
	space = strrchr(text, ' ');
	return space ? strtoull(space, NULL, 16) : 0;
}

enum look_result stack_use_look(struct watch *watch, struct watched *thread,
				struct stack_regions *known)
{
	static const struct series_description stack = { "stack", "kB" };
	const char *root = watch->sampler->host->root;
	AUTO_FREE char *text =
		file_read_text("%s/proc/%u/task/%u/syscall", root, thread->id.pid, thread->id.tid);
	struct proc_stat stat;

	if (!text && (errno == ENOENT || errno == ESRCH))
		return LOOK_GONE;
	uint64_t pointer = parse_stack_pointer(text);

	if (!pointer || !find_stack(root, thread, pointer, known)) {
		level_end(watch->sampler, &thread->levels[0], thread->exited ?: clock_now());
		return LOOK_STEADY;
	}
	if (thread->renamed || !*thread->name) {
		if (!proc_read_stat(root, thread->id, &stat))
			return LOOK_GONE;
		watch_identify(watch, thread, &stat);
	}
	watch_set(watch, thread, 0, &stack,
		  (int64_t)((thread->notes[STACK_END] - pointer + 1023) / 1024));
	return LOOK_STEADY;
}

void stack_regions_free(struct stack_regions *known)
{
	vector_free(&known->regions);
	known->pid = 0;
}
