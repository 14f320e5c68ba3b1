#include "collect/tasks/table.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/plans.h"
#include "collect/tasks/cgroup.h"
#include "collect/tasks/moved_code.h"
#include "sampling/target.h"

/* Pids are reused, so a chain of parents can be a circle. */
#define MOST_ANCESTORS 64

static uint32_t number_seen(uint32_t number)
{
	return number == TASK_RELEASED ? 0 : number;
}

/* As a process record holds it. */
static uint64_t recorded_time(const struct tasks *tasks, uint64_t time)
{
	return time && time >= *tasks->start ? time - *tasks->start + 1 : 0;
}

static void write_record(struct tasks *tasks, struct process *process)
{
	struct process_record record = { recorder_cached(tasks->recorder, process->record),
					 number_seen(process->pid),
					 .parent_pid = number_seen(process->parent_pid),
					 .start = recorded_time(tasks, process->forked),
					 .end = recorded_time(tasks, process->exited) };

	record.name = recorder_string(tasks->recorder, process->name);
	record.command = recorder_string(
		tasks->recorder, tasks->record_arguments ? process->command : process->name);
	process->record =
		recorder_cache(tasks->recorder, recorder_process(tasks->recorder, record));
}

/* Its parent, if that is in the target and has no record yet. */
static struct process *unwritten_parent(struct tasks *tasks, const struct process *process)
{
	struct process *parent =
		process->parent_pid ? task_table_find_process(tasks, process->parent_pid) : NULL;

	if (!parent || tasks_has_record(tasks, parent->record))
		return NULL;
	return tasks_is_in_target(tasks, parent) ? parent : NULL;
}

void task_table_write_process(struct tasks *tasks, struct process *process)
{
	bool is_new = !tasks_has_record(tasks, process->record);

	write_record(tasks, process);
	for (int i = 0; is_new && i < MOST_ANCESTORS; i++) {
		process = unwritten_parent(tasks, process);
		if (!process)
			break;
		write_record(tasks, process);
	}
}

void task_table_list_process(struct tasks *tasks, struct process *process)
{
	if (tasks_has_record(tasks, process->record) ||
	    (tasks->target->kind != TARGET_SYSTEM && !tasks->recorded))
		task_table_write_process(tasks, process);
}

void task_table_write_thread(struct tasks *tasks, struct thread *thread)
{
	struct recorder *recorder = tasks->recorder;
	struct process *process = thread->process;

	/* The samples so far stay with the cgroup that it has left. */
	if (thread->cgroup_moves != process->cgroup.moves)
		task_table_close_record(thread);
	thread->cgroup_moves = process->cgroup.moves;
	if (!tasks_has_record(tasks, process->record))
		task_table_write_process(tasks, process);
	struct thread_record record = { recorder_cached(recorder, thread->record),
					process->record.id, number_seen(thread->tid) };

	record.name =
		recorder_string(recorder, *thread->given_name ? thread->given_name : thread->name);
	record.cgroup = recorder_string(recorder, process->cgroup.path);
	thread->record = recorder_cache(recorder, recorder_thread(recorder, record));
}

void task_table_close_record(struct thread *thread)
{
	thread->record = (struct cached_id){ 0 };
}

struct process *task_table_find_process(const struct tasks *tasks, uint32_t pid)
{
	uint32_t index = map64_get(&tasks->by_pid, pid);

	return index == NO_ID ? NULL : tasks->processes.items[index];
}

static void list_in_target(struct tasks *tasks, uint32_t pid, bool alive)
{
	id_vector *pids = &tasks->target->processes;

	if (tasks->target->kind == TARGET_SYSTEM || !pid)
		return;
	for (size_t i = 0; i < pids->count; i++)
		if (pids->items[i] == pid)
			vector_remove(pids, i);
	if (alive)
		vector_push(pids, pid);
}

void task_table_end_process(struct tasks *tasks, struct process *process)
{
	if (process->ended != TIME_NEVER)
		return;
	process->ended = tasks->now;
	list_in_target(tasks, process->pid, false);
	if (process->for_runtimes.plan.kind)
		capture_plans_set(tasks->target->plans, process->pid, NULL);
}

struct process *task_table_add_process(struct tasks *tasks, uint32_t pid, const char *name)
{
	struct process *before = task_table_find_process(tasks, pid),
		       *process = memory_new(struct process);

	*process = (struct process){ pid, tasks->next_serial++, .known_since = tasks->now,
				     .ended = TIME_NEVER };
	process->for_runtimes = (struct runtime_process){ pid, &process->space, &process->command,
							  &process->ended };
	/* One that still runs is the same process, with another program. */
	if (before && before->ended == TIME_NEVER) {
		process->parent_pid = before->parent_pid;
		process->forked = before->forked;
		task_cgroup_inherit(process, before);
	}
	if (before) {
		task_table_end_process(tasks, before);
		file_root_hold(&process->root, before->root);
	}
	text_set(process->name, sizeof(process->name), name);
	map64_set(&tasks->by_pid, pid, tasks->processes.count);
	vector_push(&tasks->processes, process);
	list_in_target(tasks, pid, true);
	return process;
}

struct thread *task_table_find_thread(const struct tasks *tasks, const struct process *process,
				      uint32_t tid)
{
	uint32_t index = map64_get(&tasks->by_tid, task_table_thread_key(process, tid));

	return index == NO_ID ? NULL : tasks->threads.items[index];
}

struct thread *tasks_find_thread(const struct tasks *tasks, struct task_id id)
{
	const struct process *process = task_table_find_process(tasks, id.pid);

	return process ? task_table_find_thread(tasks, process, id.tid) : NULL;
}

void tasks_give_name(struct tasks *tasks, struct task_id id, const char *name)
{
	struct thread *thread = tasks_find_thread(tasks, id);

	if (!thread || !strncmp(thread->given_name, name, sizeof(thread->given_name) - 1))
		return;
	text_set(thread->given_name, sizeof(thread->given_name), name);
	if (tasks_has_record(tasks, thread->record))
		task_table_write_thread(tasks, thread);
}

struct thread *tasks_any_thread(struct tasks *tasks, uint32_t pid)
{
	struct process *process = pid ? task_table_find_process(tasks, pid) : NULL;

	if (!process)
		return tasks_thread(tasks, 0, 0);
	if (!process->any_thread) {
		process->any_thread = memory_new(struct thread);
		*process->any_thread = (struct thread){ .name = UNKNOWN_THREAD,
							.process = process,
							.ended = TIME_NEVER };
	}
	return process->any_thread;
}

struct thread *task_table_add_thread(struct tasks *tasks, struct process *process, uint32_t tid,
				     const char *name)
{
	struct thread *thread = memory_new(struct thread);

	*thread = (struct thread){ .tid = tid, .process = process, .ended = TIME_NEVER };
	text_set(thread->name, sizeof(thread->name), name);
	process->live_threads++;
	map64_set(&tasks->by_tid, task_table_thread_key(process, tid), tasks->threads.count);
	vector_push(&tasks->threads, thread);
	return thread;
}

void task_table_map(struct tasks *tasks, struct process *process, struct mapper mapper,
		    const struct memory_map *map, const struct code_mapping *mapping)
{
	struct code_mapping moved = *mapping;
	struct binary *origin;

	mapper.pid = process->pid;
	mapper.root = &process->root;
	struct binary *binary = tasks->recorded ?
					tasks->recorded->binary(tasks->recorded, mapping) :
					binary_store_get(&tasks->binaries, &mapper, mapping);

	if (!tasks->recorded && moved_code_may_be(mapping, binary) &&
	    (origin = moved_code_find(tasks, process, &mapper, map, &moved))) {
		binary = origin;
		mapping = &moved;
	}
	address_space_map(&process->space, mapping, binary);
	tasks->mapped(tasks, process, mapping, binary);
}

void tasks_state_limits(struct tasks *tasks, const char *path, limit_set limits)
{
	AUTO_FREE char *explained = limit_explain(path, limits);
	size_t known = tasks->oversized.names.count;

	shortfall_add(&tasks->oversized, tasks->recorder, FACT_OVERSIZED, explained);
	if (tasks->oversized.names.count > known || limits & ~tasks->passed_limits)
		vector_push(&tasks->warnings, limit_warning(path, limits));
	tasks->passed_limits |= limits;
}

void tasks_state_unreadable(struct tasks *tasks)
{
	for (struct binary_lack lack; binary_store_take_lack(&tasks->binaries, &lack);) {
		if (lack.limits)
			tasks_state_limits(tasks, lack.binary->path, lack.limits);
		else
			shortfall_add(&tasks->unreadable, tasks->recorder, FACT_UNREADABLE,
				      file_base_name(lack.binary->path));
	}
}
