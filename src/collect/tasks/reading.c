#include "collect/tasks/reading.h"

#include "base/clock.h"
#include "base/file.h"
#include "collect/tasks/table.h"
#include "os/memory_map.h"

void task_reading_root(struct tasks *tasks, struct process *process)
{
	if (!tasks->recorded)
		file_roots_look_up(&tasks->binaries.roots, process->pid, &process->root);
}

struct foresight {
	struct event_sink sink;
	uint32_t pid;
	struct memory_map *map;
};

/*
 * /proc is ahead of the events. What it shows and an event will bring was not there yet for the
 * samples in between, which may have run other code at those addresses.
 */
static void drop_what_is_to_come(struct event_sink *sink, const struct event *event)
{
	struct foresight *foresight = container_of(sink, struct foresight, sink);
	const struct code_mapping *added = &event->mapping;

	if (event->pid != foresight->pid)
		return;
	if (event->kind == EVENT_EXEC || (event->kind == EVENT_FORK && event->tid == event->pid))
		foresight->map->regions.count = 0;
	if (event->kind != EVENT_MAPPING)
		return;
	__auto_type regions = &foresight->map->regions;

	/* A region may also have grown by the mapping, and then keeps the rest. */
	for (size_t i = vector_partition_point(regions, it->mapping.start < added->start);
	     i < regions->count &&
	     regions->items[i].mapping.start + regions->items[i].mapping.size <=
		     added->start + added->size;
	     i++)
		regions->items[i].executable = false;
}

/* A process whose memory cannot be seen any more keeps what it had. */
static void read_mappings(struct tasks *tasks, struct process *process,
			  const struct proc_stat *stat)
{
	AUTO_MEMORY_MAP struct memory_map map;

	if (!memory_map_read(&map, process->pid) || !map.regions.count)
		return;
	struct mapper mapper = { .tid = map.tid,
				 .seen_in_proc = true,
				 .since = proc_start_time(stat) };

	if (tasks->look_ahead)
		tasks->look_ahead(
			tasks,
			&(struct foresight){ { drop_what_is_to_come }, process->pid, &map }.sink);
	task_reading_root(tasks, process);
	address_space_clear(&process->space);
	/* The vsyscall page is in every list, and never runs. */
	vector_for_each(region, &map.regions)
		if (region->executable && strcmp(region->mapping.path, "[vsyscall]") != 0)
			task_table_map(tasks, process, mapper, &map, &region->mapping);
}

static struct thread *read_thread(struct tasks *tasks, struct process *process, uint32_t tid)
{
	if (tasks->recorded)
		return task_table_add_thread(tasks, process, tid,
					     tid == process->pid ? process->name :
								   RECORDED_NAMELESS);
	AUTO_FREE char *name = file_read_text("/proc/%u/task/%u/comm", process->pid, tid);

	return task_table_add_thread(tasks, process, tid,
				     name			 ?:
					     tid == process->pid ? process->name :
								   "[exited]");
}

struct process *task_reading_afresh(struct tasks *tasks, uint32_t pid)
{
	AUTO_VECTOR id_vector tids = { 0 };
	struct proc_stat stat;

	if (tasks->recorded)
		return task_table_add_process(tasks, pid, pid ? RECORDED_NAMELESS : "swapper");
	if (!proc_read_stat("", (struct task_id){ pid, pid }, &stat))
		return task_table_add_process(tasks, pid, pid ? "[exited]" : "[unknown]");
	struct process *process = task_table_add_process(tasks, pid, stat.name);

	process->known_since = clock_now();
	process->parent_pid = stat.parent;
	process->command = proc_read_command(pid);
	task_table_list_process(tasks, process);
	read_mappings(tasks, process, &stat);
	file_list_numbers(&tids, "/proc/%u/task", pid);
	vector_for_each(tid, &tids)
		read_thread(tasks, process, *tid);
	return process;
}

struct process *task_reading_process(struct tasks *tasks, uint32_t pid)
{
	struct process *process = task_table_find_process(tasks, pid);
	struct proc_stat stat;

	if (!process)
		return task_reading_afresh(tasks, pid);
	if (!process->needs_reread)
		return process;
	process->needs_reread = false;
	if (tasks->recorded || !proc_read_stat("", (struct task_id){ pid, pid }, &stat))
		return process;
	/* It may have mapped anything, be another program by now, or have passed its pid on. */
	if (strcmp(stat.name, process->name) != 0 ||
	    (process->ended != TIME_NEVER && !stat.exiting))
		return task_reading_afresh(tasks, pid);
	read_mappings(tasks, process, &stat);
	return process;
}

bool tasks_read_unread(struct tasks *tasks, uint64_t budget)
{
	for (uint64_t until = clock_now() + budget; tasks->unread.count && clock_now() < until;)
		task_reading_process(tasks, tasks->unread.items[--tasks->unread.count]);
	return tasks->unread.count;
}

struct task tasks_task(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
	/* Tasks without a number, in another pid namespace or at their very end, share one row. */
	if (pid == TASK_RELEASED || tid == TASK_RELEASED)
		pid = tid = tasks->recorded ? TASK_RELEASED : 0; /* in a file, 0 is the idle task */
	struct process *process = task_reading_process(tasks, pid);
	struct thread *thread =
		task_table_find_thread(tasks, process, tid) ?: read_thread(tasks, process, tid);

	memory_prefetch(thread);
	memory_prefetch(&thread->process); /* which may be in the next line of the cache */
	return (struct task){ process, thread };
}

/* The arguments are in place only some time after the exec, and gone with the next one. */
void task_reading_command(struct tasks *tasks, struct process *process)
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
	if (tasks_has_record(tasks, process->record))
		task_table_write_process(tasks, process);
}
