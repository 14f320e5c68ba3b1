/* Forgets the tasks that have ended, and the binaries that only they used. */
#include "base/clock.h"
#include "collect/tasks/table.h"
#include "sampling/target.h"

/* A thread is still sampled for a moment after its exit is reported. */
#define LINGER (2 * NS_PER_SECOND)
#define SWEEP_PERIOD NS_PER_SECOND
/* Long enough for a build to start its compiler again. */
#define BINARY_SWEEP_PERIOD (20 * NS_PER_SECOND)
#define READING_BUDGET (10 * NS_PER_MS)
#define MANY_THREADS 2000

static void free_process(struct process *process)
{
	address_space_clear(&process->space);
	file_root_hold(&process->root, NULL);
	free(process->command);
	free(process->cgroup.path);
	free(process->any_thread);
	free(process);
}

static bool is_long_gone(const struct tasks *tasks, uint64_t ended)
{
	return ended != TIME_NEVER && ended + LINGER < tasks->now;
}

/* With NO_ID it is removed. The key may have passed to a later task, which then keeps it. */
static void move_entry(struct map64 *index, uint64_t key, uint32_t from, uint32_t to)
{
	if (from == to || map64_get(index, key) != from)
		return;
	if (to == NO_ID)
		map64_remove(index, key);
	else
		map64_set(index, key, to);
}

static void forget_ended_threads(struct tasks *tasks)
{
	struct thread **threads = tasks->threads.items;
	size_t count = tasks->threads.count, kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct thread *thread = threads[i];
		bool is_gone = is_long_gone(tasks, MIN(thread->ended, thread->process->ended));

		move_entry(&tasks->by_tid, task_table_thread_key(thread->process, thread->tid), i,
			   is_gone ? NO_ID : kept);
		if (is_gone)
			free(thread);
		else
			threads[kept++] = thread;
	}
	tasks->threads.count = tasks->threads_left = kept;
}

static void forget_ended_processes(struct tasks *tasks)
{
	struct process **processes = tasks->processes.items;
	size_t count = tasks->processes.count, kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct process *process = processes[i];
		bool is_gone = is_long_gone(tasks, process->ended);

		move_entry(&tasks->by_pid, process->pid, i, is_gone ? NO_ID : kept);
		if (is_gone) {
			tasks->forgetting(tasks, process);
			free_process(process);
		} else {
			processes[kept++] = process;
		}
	}
	tasks->processes.count = kept;
}

/* An exit goes unreported if it came before pitop was listening, or if its record was lost. */
static void find_unreported_exits(struct tasks *tasks)
{
	vector_for_each(process, &tasks->processes)
		if ((*process)->ended == TIME_NEVER && (*process)->pid &&
		    !proc_is_alive((*process)->pid)) {
			task_table_end_process(tasks, *process);
			(*process)->ended = clock_now(); /* its last events may still be queued */
		}
}

/* A sweep reads every thread, so where they are many it waits until there are some more. */
static bool is_worth_sweeping(const struct tasks *tasks)
{
	return tasks->threads.count < MANY_THREADS ||
	       tasks->threads.count > tasks->threads_left + tasks->threads_left / 32;
}

bool tasks_tend(struct tasks *tasks, uint64_t now)
{
	tasks->now = now;
	bool more_to_read = tasks_read_unread(tasks, READING_BUDGET);
	bool seldom = now >= tasks->next_binary_sweep;

	if (now >= tasks->next_sweep) {
		if (!tasks->recorded &&
		    (seldom || tasks->exits_unsure || tasks->target->kind == TARGET_PROCESSES))
			find_unreported_exits(tasks);
		tasks->exits_unsure = false;
		if (seldom || is_worth_sweeping(tasks)) {
			forget_ended_threads(tasks);
			forget_ended_processes(tasks);
		}
		tasks->next_sweep = now + SWEEP_PERIOD;
		if (seldom) {
			binary_store_sweep(&tasks->binaries);
			tasks->next_binary_sweep = now + BINARY_SWEEP_PERIOD;
		}
	}
	return more_to_read;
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
	text_list_free(&tasks->warnings);
	text_list_free(&tasks->unfollowed.names);
	text_list_free(&tasks->unreadable.names);
	text_list_free(&tasks->oversized.names);
	binary_store_free(&tasks->binaries);
}
