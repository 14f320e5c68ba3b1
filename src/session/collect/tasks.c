#include "session/collect/tasks.h"

#include "base/clock.h"
#include "base/file.h"

/* A thread is still sampled for a moment after its exit is reported. */
#define LINGER (2 * NS_PER_SECOND)
#define SWEEP_PERIOD NS_PER_SECOND
/* Long enough for a build to start its compiler again. */
#define BINARY_SWEEP_PERIOD (20 * NS_PER_SECOND)
#define READING_BUDGET (10 * NS_PER_MS)
#define COMMAND_TRIES 12

static void write_process(struct tasks *tasks, struct process *process)
{
	struct process_record record = { process->record, process->pid };

	record.name = recorder_string(tasks->recorder, process->name);
	record.command = recorder_string(
		tasks->recorder, tasks->record_arguments ? process->command : process->name);
	process->record = recorder_process(tasks->recorder, record);
}

static void write_thread(struct tasks *tasks, struct thread *thread)
{
	if (thread->process->record == NO_ID)
		write_process(tasks, thread->process);
	thread->record = recorder_thread(
		tasks->recorder,
		(struct thread_record){ thread->record, thread->process->record, thread->tid,
					recorder_string(tasks->recorder, thread->name) });
}

static struct process *find_process(const struct tasks *tasks, uint32_t pid)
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

static void end_process(struct tasks *tasks, struct process *process)
{
	if (process->ended != TIME_NEVER)
		return;
	process->ended = tasks->now;
	list_in_target(tasks, process->pid, false);
}

static struct process *add_process(struct tasks *tasks, uint32_t pid, const char *name)
{
	struct process *before = find_process(tasks, pid), *process = memory_new(struct process);

	if (before)
		end_process(tasks, before);
	*process = (struct process){ .pid = pid, .record = NO_ID, .ended = TIME_NEVER };
	text_set(process->name, sizeof(process->name), name);
	map64_set(&tasks->by_pid, pid, tasks->processes.count);
	vector_push(&tasks->processes, process);
	list_in_target(tasks, pid, true);
	return process;
}

static struct thread *find_thread(const struct tasks *tasks, const struct process *process,
				  uint32_t tid)
{
	uint32_t index = map64_get(&tasks->by_tid, tid);

	return index != NO_ID && tasks->threads.items[index]->process == process ?
		       tasks->threads.items[index] :
		       NULL;
}

static struct thread *add_thread(struct tasks *tasks, struct process *process, uint32_t tid,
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

static void map_code(struct tasks *tasks, struct process *process,
		     const struct code_mapping *mapping)
{
	struct binary *binary = tasks->recorded ?
					tasks->recorded->binary(tasks->recorded, mapping) :
					binary_store_get(&tasks->binaries, process->pid, mapping);

	address_space_map(&process->space, mapping, binary);
	tasks->mapped(tasks, process, mapping, binary);
}

struct reading {
	struct tasks *tasks;
	struct process *process;
};

static void map_found_code(void *context, const struct code_mapping *mapping)
{
	struct reading *reading = context;

	/* The vsyscall page is in every list, and never runs. */
	if (strcmp(mapping->path, "[vsyscall]") != 0)
		map_code(reading->tasks, reading->process, mapping);
}

static struct thread *read_thread(struct tasks *tasks, struct process *process, uint32_t tid)
{
	if (tasks->recorded)
		return add_thread(tasks, process, tid,
				  tid == process->pid ? process->name : RECORDED_NAMELESS);
	AUTO_FREE char *name = file_read_text("/proc/%u/task/%u/comm", process->pid, tid);

	return add_thread(tasks, process, tid,
			  name			      ?:
				  tid == process->pid ? process->name :
							"[exited]");
}

static struct process *read_process(struct tasks *tasks, uint32_t pid)
{
	if (tasks->recorded)
		return add_process(tasks, pid, RECORDED_NAMELESS);
	AUTO_FREE char *name = file_read_text("/proc/%u/comm", pid);
	struct process *process = add_process(tasks, pid, name ?: pid ? "[exited]" : "[unknown]");
	AUTO_VECTOR id_vector tids = { 0 };

	process->command = proc_read_command(pid);
	proc_read_mappings(pid, map_found_code, &(struct reading){ tasks, process });
	file_list_numbers(&tids, "/proc/%u/task", pid);
	vector_for_each(tid, &tids)
		read_thread(tasks, process, *tid);
	return process;
}

static struct process *get_process(struct tasks *tasks, uint32_t pid)
{
	struct process *process = find_process(tasks, pid);

	if (!process)
		return read_process(tasks, pid);
	if (!process->needs_reread)
		return process;
	/* It may have mapped anything, or be another program by now. */
	process->needs_reread = false;
	AUTO_FREE char *name = file_read_text("/proc/%u/comm", pid);

	if (name && strcmp(name, process->name) != 0)
		return read_process(tasks, pid);
	if (proc_is_alive(pid))
		address_space_clear(&process->space);
	proc_read_mappings(pid, map_found_code, &(struct reading){ tasks, process });
	return process;
}

struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
	/* Tasks without a number, in another pid namespace or at their very end, share one row. */
	if (pid == TASK_RELEASED || tid == TASK_RELEASED)
		pid = tid = 0;
	struct process *process = get_process(tasks, pid);

	return find_thread(tasks, process, tid) ?: read_thread(tasks, process, tid);
}

/* The arguments are in place only some time after the exec, and gone with the next one. */
static void look_for_command(struct tasks *tasks, struct process *process)
{
	if (!process->command_tries)
		return;
	process->command_tries--;
	AUTO_FREE char *command = proc_read_command(process->pid);
	AUTO_FREE char *name = command ? file_read_text("/proc/%u/comm", process->pid) : NULL;

	if (!name || strcmp(name, process->name) != 0)
		return;
	free(process->command);
	process->command = text_copy(command);
	process->command_tries = 0;
	if (process->record != NO_ID)
		write_process(tasks, process);
}

uint32_t tasks_context(struct tasks *tasks, struct thread *thread, struct context_record where)
{
	look_for_command(tasks, thread->process);
	if (thread->record == NO_ID)
		write_thread(tasks, thread);
	where.thread = thread->record;
	if (thread->cpu != where.cpu || thread->task_state != where.task_state ||
	    thread->task != where.task)
		thread->context = recorder_context(tasks->recorder, where);
	thread->cpu = where.cpu;
	thread->task_state = where.task_state;
	thread->task = where.task;
	return thread->context;
}

static void apply_fork(struct tasks *tasks, const struct event *event)
{
	const struct thread *parent = tasks_thread(tasks, event->parent.pid, event->parent.tid);
	struct process *process = parent->process;

	if (event->pid != event->parent.pid) {
		process = add_process(tasks, event->pid, parent->name);
		address_space_copy(&process->space, &parent->process->space);
		if (parent->process->command)
			process->command = text_copy(parent->process->command);
	}
	const struct thread *known = find_thread(tasks, process, event->tid);

	/* /proc may have shown the thread before its fork came through. */
	if (!known || known->ended != TIME_NEVER)
		add_thread(tasks, process, event->tid, parent->name);
}

static void apply_exec(struct tasks *tasks, const struct event *event)
{
	struct process *process = add_process(tasks, event->pid, event->name);

	process->in_exec = true;
	process->command_tries = tasks->recorded ? 0 : COMMAND_TRIES;
	if (tasks->launched && event->pid == tasks->target->command_pid) {
		process->command = text_copy(tasks->launched);
		process->command_tries = 0;
		tasks->launched = NULL;
	}
	add_thread(tasks, process, event->tid, event->name);
}

/* A thread has one row under its latest name: most are named just after they start. */
static void apply_rename(struct tasks *tasks, const struct event *event)
{
	struct thread *thread = tasks_thread(tasks, event->pid, event->tid);
	struct process *process = thread->process;

	text_set(thread->name, sizeof(thread->name), event->name);
	if (thread->record != NO_ID)
		write_thread(tasks, thread);
	if (thread->tid != process->pid)
		return;
	text_set(process->name, sizeof(process->name), event->name);
	if (process->record != NO_ID)
		write_process(tasks, process);
}

static void apply_exit(struct tasks *tasks, const struct event *event)
{
	struct thread *thread = tasks_thread(tasks, event->pid, event->tid);

	if (thread->ended != TIME_NEVER)
		return;
	thread->ended = event->time;
	if (!--thread->process->live_threads)
		end_process(tasks, thread->process);
}

static void apply_mapping(struct tasks *tasks, const struct event *event)
{
	struct process *process = get_process(tasks, event->pid);

	map_code(tasks, process, &event->mapping);
	look_for_command(tasks, process);
}

void tasks_apply(struct tasks *tasks, const struct event *event)
{
	tasks->now = event->time;
	if (event->kind == EVENT_TASKS_LOST) {
		vector_for_each(process, &tasks->processes)
			(*process)->needs_reread = (*process)->ended == TIME_NEVER;
		/* An exit may be among them, and its pid must not stay in the target. */
		tasks->exits_unsure = true;
		recorder_fact(tasks->recorder, "task_records", "some were lost");
		return;
	}
	if (!event->pid || event->pid == TASK_RELEASED)
		return;
	if (event->kind == EVENT_MAPPING)
		apply_mapping(tasks, event);
	else if (event->kind == EVENT_FORK)
		apply_fork(tasks, event);
	else if (event->kind == EVENT_EXEC)
		apply_exec(tasks, event);
	else if (event->kind == EVENT_RENAME)
		apply_rename(tasks, event);
	else if (event->kind == EVENT_EXIT)
		apply_exit(tasks, event);
}

static void free_process(struct process *process)
{
	address_space_clear(&process->space);
	free(process->command);
	free(process);
}

static bool is_long_gone(const struct tasks *tasks, uint64_t ended)
{
	return ended != TIME_NEVER && ended + LINGER < tasks->now;
}

static void forget_ended(struct tasks *tasks)
{
	size_t kept = 0;

	map64_free(&tasks->by_tid);
	vector_for_each(thread, &tasks->threads) {
		if (is_long_gone(tasks, MIN((*thread)->ended, (*thread)->process->ended))) {
			free(*thread);
			continue;
		}
		map64_set(&tasks->by_tid, (*thread)->tid, kept);
		tasks->threads.items[kept++] = *thread;
	}
	tasks->threads.count = kept;
	kept = 0;
	map64_free(&tasks->by_pid);
	vector_for_each(process, &tasks->processes) {
		if (is_long_gone(tasks, (*process)->ended)) {
			tasks->forgetting(tasks, *process);
			free_process(*process);
			continue;
		}
		map64_set(&tasks->by_pid, (*process)->pid, kept);
		tasks->processes.items[kept++] = *process;
	}
	tasks->processes.count = kept;
}

/* An exit goes unreported if it came before pitop was listening, or if its record was lost. */
static void find_unreported_exits(struct tasks *tasks)
{
	vector_for_each(process, &tasks->processes)
		if ((*process)->ended == TIME_NEVER && (*process)->pid &&
		    !proc_is_alive((*process)->pid)) {
			end_process(tasks, *process);
			(*process)->ended = clock_now(); /* its last events may still be queued */
		}
}

bool tasks_tend(struct tasks *tasks, uint64_t now)
{
	tasks->now = now;
	for (uint64_t until = clock_now() + READING_BUDGET;
	     tasks->unread.count && clock_now() < until;)
		get_process(tasks, tasks->unread.items[--tasks->unread.count]);
	bool seldom = now >= tasks->next_binary_sweep;

	if (now >= tasks->next_sweep) {
		if (!tasks->recorded &&
		    (seldom || tasks->exits_unsure || tasks->target->kind == TARGET_PROCESSES))
			find_unreported_exits(tasks);
		tasks->exits_unsure = false;
		forget_ended(tasks);
		tasks->next_sweep = now + SWEEP_PERIOD;
		if (seldom) {
			binary_store_sweep(&tasks->binaries);
			tasks->next_binary_sweep = now + BINARY_SWEEP_PERIOD;
		}
	}
	return tasks->unread.count;
}

void tasks_free(struct tasks *tasks)
{
	vector_for_each(thread, &tasks->threads)
		free(*thread);
	vector_for_each(process, &tasks->processes)
		free_process(*process);
	vector_free(&tasks->threads);
	vector_free(&tasks->processes);
	map64_free(&tasks->by_pid);
	map64_free(&tasks->by_tid);
	vector_free(&tasks->unread);
	binary_store_free(&tasks->binaries);
}
