#include "collect/tasks/table.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "sampling/target.h"

static uint32_t number_seen(uint32_t number)
{
	return number == TASK_RELEASED ? 0 : number;
}

void task_table_write_process(struct tasks *tasks, struct process *process)
{
	struct process_record record = { process->record, number_seen(process->pid) };

	record.name = recorder_string(tasks->recorder, process->name);
	record.command = recorder_string(
		tasks->recorder, tasks->record_arguments ? process->command : process->name);
	process->record = recorder_process(tasks->recorder, record);
}

void task_table_write_thread(struct tasks *tasks, struct thread *thread)
{
	if (thread->process->record == NO_ID)
		task_table_write_process(tasks, thread->process);
	thread->record = recorder_thread(
		tasks->recorder,
		(struct thread_record){ thread->record, thread->process->record,
					number_seen(thread->tid),
					recorder_string(tasks->recorder, thread->name) });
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
}

struct process *task_table_add_process(struct tasks *tasks, uint32_t pid, const char *name)
{
	struct process *before = task_table_find_process(tasks, pid),
		       *process = memory_new(struct process);

	*process = (struct process){
		.pid = pid, .record = NO_ID, .known_since = tasks->now, .ended = TIME_NEVER
	};
	process->for_runtimes = (struct runtime_process){ pid, &process->space, &process->command,
							  &process->ended };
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
	uint32_t index = map64_get(&tasks->by_tid, tid);

	return index != NO_ID && tasks->threads.items[index]->process == process ?
		       tasks->threads.items[index] :
		       NULL;
}

struct thread *tasks_find_thread(const struct tasks *tasks, struct task_id id)
{
	const struct process *process = task_table_find_process(tasks, id.pid);

	return process ? task_table_find_thread(tasks, process, id.tid) : NULL;
}

struct thread *tasks_any_thread(struct tasks *tasks, uint32_t pid)
{
	struct process *process = pid ? task_table_find_process(tasks, pid) : NULL;

	if (!process)
		return tasks_thread(tasks, 0, 0);
	if (!process->any_thread) {
		process->any_thread = memory_new(struct thread);
		*process->any_thread = (struct thread){
			.record = NO_ID, .process = process, .ended = TIME_NEVER, .cpu = NO_ID
		};
	}
	return process->any_thread;
}

struct thread *task_table_add_thread(struct tasks *tasks, struct process *process, uint32_t tid,
				     const char *name)
{
	struct thread *thread = memory_new(struct thread);

	*thread = (struct thread){
		.tid = tid, .record = NO_ID, .process = process, .ended = TIME_NEVER, .cpu = NO_ID
	};
	text_set(thread->name, sizeof(thread->name), name);
	process->live_threads++;
	map64_set(&tasks->by_tid, tid, tasks->threads.count);
	vector_push(&tasks->threads, thread);
	return thread;
}

void task_table_map(struct tasks *tasks, struct process *process, struct mapper mapper,
		    const struct code_mapping *mapping)
{
	mapper.pid = process->pid;
	mapper.root = &process->root;
	struct binary *binary = tasks->recorded ?
					tasks->recorded->binary(tasks->recorded, mapping) :
					binary_store_get(&tasks->binaries, &mapper, mapping);

	address_space_map(&process->space, mapping, binary);
	tasks->mapped(tasks, process, mapping, binary);
}

void tasks_state_limits(struct tasks *tasks, const char *path, limit_set limits)
{
	AUTO_FREE char *explained = limit_explain(path, limits);
	size_t known = tasks->oversized.names.count;

	shortfall_add(&tasks->oversized, tasks->recorder, "oversized", explained);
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
			shortfall_add(&tasks->unreadable, tasks->recorder, "unreadable",
				      file_base_name(lack.binary->path));
	}
}
