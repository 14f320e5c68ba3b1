#include "runtimes/python/process.h"

#include <xxhash.h>

#include "base/clock.h"
#include "capture/list.h"
#include "runtimes/plan.h"
#include "runtimes/python/build.h"
#include "runtimes/python/threads.h"

#define MOST_IDLE_INTERPRETERS 8
#define MOST_NAME_CHECKS 16384
#define FIRST_NAME_GAP (20 * NS_PER_MS)
#define LAST_NAME_GAP (5 * NS_PER_SECOND)
#define MOST_SLOT_SEARCHES 16
#define LONG_SEARCH 4 /* threads that a capture passes before it is worth a shortcut */

static bool read_memory(struct capture_memory *base, uint64_t address, void *to, size_t size)
{
	struct python_memory *self = container_of(base, struct python_memory, base);

	if (!self->is_open) {
		self->is_open = true;
		self->memory = process_memory_open(self->tid);
		if (self->memory.fd < 0 && self->tid != self->pid)
			self->memory = process_memory_open(self->pid);
	}
	return process_memory_read(&self->memory, address, to, size) == size;
}

struct python_memory python_memory_of(uint32_t pid, uint32_t tid)
{
	return (struct python_memory){ { read_memory }, tid, pid, .memory = NO_PROCESS_MEMORY };
}

void python_memory_close(struct python_memory *memory)
{
	process_memory_close(&memory->memory);
}

static void free_interpreter(struct python_interpreter *interpreter)
{
	python_roles_free(&interpreter->roles);
	map64_free(&interpreter->builtin_frames);
	free(interpreter);
}

static struct python_interpreter *use_interpreter(struct python_shared *shared,
						  const struct binary *binary)
{
	const struct stat *status = &binary->status;
	uint64_t identity[] = { status->st_dev,
				status->st_ino,
				status->st_size,
				clock_nanoseconds(status->st_ctim),
				XXH3_64bits(binary->file.build_id, strlen(binary->file.build_id)),
				XXH3_64bits(binary->path, strlen(binary->path)) };
	uint64_t file = XXH3_64bits_withSeed(identity, sizeof(identity), hash_secret);
	struct python_interpreter *found = NULL;

	for (size_t i = shared->interpreters.count, idle = 0; i--;) {
		struct python_interpreter *known = shared->interpreters.items[i];

		if (known->file == file) {
			found = known;
		} else if (!known->users && ++idle > MOST_IDLE_INTERPRETERS) {
			free_interpreter(known);
			vector_remove(&shared->interpreters, i);
		}
	}
	if (!found) {
		found = memory_new(struct python_interpreter);
		found->file = file;
		vector_push(&shared->interpreters, found);
	}
	found->users++;
	return found;
}

static void forget_interpreter(struct python_process *process)
{
	if (process->interpreter)
		process->interpreter->users--;
	free(process->problem);
	process->interpreter = NULL;
	process->problem = NULL;
	process->active_threads = 0;
}

static bool give_plan(struct python_process *process)
{
	return runtime_give_plan(&process->instance, CAPTURE_PYTHON, 0, &process->plan,
				 sizeof(process->plan));
}

static void adopt(struct python_process *process, const struct mapped_code *code, uint64_t bias)
{
	struct runtime_instance *self = &process->instance;
	struct python_shared *shared = self->shared;
	uint32_t pid = self->process->pid;
	const struct capture_plan *inherited = runtime_plan(self, CAPTURE_PYTHON);
	AUTO_PYTHON_MEMORY struct python_memory memory = python_memory_of(pid, pid);
	bool is_forked = inherited && !process->binary;

	forget_interpreter(process);
	process->binary = code->binary;
	process->code_start = code->start;
	if (is_forked)
		memcpy(&process->plan, inherited->words, sizeof(process->plan));
	else
		process->problem =
			python_plan_for(&process->plan, &code->binary->file, bias, &memory.base);
	if (process->problem) {
		runtime_withdraw_plan(self, CAPTURE_PYTHON);
		return;
	}
	process->interpreter = use_interpreter(shared, code->binary);
	if (!is_forked && give_plan(process))
		process->planned = clock_now();
}

/* What loading has added to the file's addresses. A mapping may start before its segment. */
static bool find_bias(const struct mapped_code *code, uint64_t *bias)
{
	vector_for_each(segment, &code->binary->file.segments) {
		*bias = code->start - code->file_offset + segment->file_offset - segment->address;
		if (segment->file_offset < code->file_offset + (code->end - code->start) &&
		    code->file_offset < segment->file_offset + segment->size)
			return true;
	}
	return false;
}

void python_process_find(struct python_process *process)
{
	const struct address_space *space = process->instance.process->space;
	uint64_t bias;

	vector_for_each(code, &space->mappings)
		if (code->binary == process->binary && code->start == process->code_start)
			return;
	vector_for_each(code, &space->mappings) {
		if (python_is_in_file(&code->binary->file) && find_bias(code, &bias)) {
			adopt(process, code, bias);
			return;
		}
	}
}

static bool is_name_due(struct python_process *process, uint32_t tid, uint64_t time)
{
	if (process->checks.count == MOST_NAME_CHECKS) {
		process->checks.count = 0;
		map64_clear(&process->check_of_tid);
	}
	uint32_t index = map64_intern(&process->check_of_tid, tid, process->checks.count);

	vector_extend(&process->checks, index + 1, 0);
	struct python_name_check *check = &process->checks.items[index];

	if (time < check->time)
		return false;
	check->gap = CLAMP(4 * check->gap, FIRST_NAME_GAP, LAST_NAME_GAP);
	check->time = time + check->gap;
	return true;
}

void python_process_study_thread(struct python_process *process, struct python_reader *reader,
				 const struct python_header *thread)
{
	struct runtime_instance *self = &process->instance;
	uint32_t tid = self->sample->tid;

	if (!thread->thread)
		return;
	if (thread->threads_passed > LONG_SEARCH && !process->plan.slot &&
	    process->slot_searches++ < MOST_SLOT_SEARCHES &&
	    (process->plan.slot = python_thread_slot(reader, thread)))
		give_plan(process);
	/* The first thread's name is that of the process, which says more than "MainThread". */
	if (tid == self->process->pid || !is_name_due(process, tid, self->sample->time))
		return;
	AUTO_FREE char *name = python_thread_name(reader, thread, &process->active_threads);

	if (name)
		runtime_name_thread(self, tid, name);
}

void python_process_free(struct python_process *process)
{
	forget_interpreter(process);
	map64_free(&process->check_of_tid);
	vector_free(&process->checks);
}

void python_shared_free(struct python_shared *shared)
{
	vector_for_each(interpreter, &shared->interpreters)
		free_interpreter(*interpreter);
	vector_free(&shared->interpreters);
	python_codes_free(&shared->codes);
	python_stack_free(&shared->stack);
	vector_free(&shared->frames);
}
