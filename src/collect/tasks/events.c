/* Applies events to the tasks. */
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/plans.h"
#include "collect/tasks/cgroup.h"
#include "collect/tasks/reading.h"
#include "collect/tasks/table.h"
#include "sampling/target.h"

#define COMMAND_TRIES 12
#define TITLE_READS 2

/* Reads what no event tells of: a move to another cgroup, and a worker's own title. */
static void refresh_process(struct tasks *tasks, struct process *process)
{
	if (task_cgroup_refresh(tasks, process) && process->title_reads) {
		process->title_reads--;
		process->command_tries = 1;
	}
}

bool tasks_is_in_target(struct tasks *tasks, struct process *process)
{
	if (!tasks->target->cgroup)
		return true;
	refresh_process(tasks, process);
	return process->cgroup.is_target;
}

uint32_t tasks_record_thread(struct tasks *tasks, struct thread *thread)
{
	refresh_process(tasks, thread->process);
	if (tasks->target->cgroup && !thread->process->cgroup.is_target)
		return NO_ID;
	task_reading_command(tasks, thread->process);
	if (!tasks_has_record(tasks, thread->record) ||
	    thread->cgroup_moves != thread->process->cgroup.moves)
		task_table_write_thread(tasks, thread);
	return thread->record.id;
}

uint32_t tasks_context(struct tasks *tasks, struct thread *thread, uint32_t cpu)
{
	struct context_record where = { tasks_record_thread(tasks, thread), cpu };

	return where.thread == NO_ID ? NO_ID : recorder_context(tasks->recorder, where);
}

static void inherit_plan(struct tasks *tasks, struct process *child, const struct process *parent)
{
	if (!parent->for_runtimes.plan.kind || parent->ended != TIME_NEVER)
		return;
	child->for_runtimes.plan = parent->for_runtimes.plan;
	capture_plans_set(tasks->target->plans, child->pid,
			  capture_plans_find(tasks->target->plans, parent->pid));
}

static struct process *fork_process(struct tasks *tasks, const struct thread *parent, uint32_t pid)
{
	struct process *process = task_table_add_process(tasks, pid, parent->name);

	task_reading_root(tasks, parent->process);
	file_root_hold(&process->root, parent->process->root);
	address_space_copy(&process->space, &parent->process->space);
	if (parent->process->command)
		process->command = text_copy(parent->process->command);
	process->parent_pid = parent->process->pid;
	process->forked = tasks->now;
	process->title_reads = TITLE_READS;
	refresh_process(tasks, parent->process);
	task_cgroup_inherit(process, parent->process);
	inherit_plan(tasks, process, parent->process);
	task_table_list_process(tasks, process);
	return process;
}

static void apply_fork(struct tasks *tasks, const struct event *event)
{
	/* A parent outside pitop's pid namespace has no number, and nothing is known of it. */
	if (!event->parent.pid && !tasks->recorded) {
		task_reading_afresh(tasks, event->pid);
		return;
	}
	const struct thread *parent = tasks_thread(tasks, event->parent.pid, event->parent.tid);
	struct process *process = event->pid == event->parent.pid ?
					  parent->process :
					  fork_process(tasks, parent, event->pid);
	const struct thread *known = task_table_find_thread(tasks, process, event->tid);

	/* /proc may have shown the thread before its fork came through. */
	if (!known || known->ended != TIME_NEVER)
		task_table_add_thread(tasks, process, event->tid, parent->name);
}

static void apply_exec(struct tasks *tasks, const struct event *event)
{
	const struct process *before = task_table_find_process(tasks, event->pid);
	struct process *process = task_table_add_process(tasks, event->pid, event->name);
	struct proc_stat stat;

	if (!before && !tasks->recorded &&
	    proc_read_stat("", (struct task_id){ event->pid, event->pid }, &stat))
		process->parent_pid = stat.parent;
	task_reading_root(tasks, process);
	process->in_exec = true;
	process->command_tries = tasks->recorded ? 0 : COMMAND_TRIES;
	if (tasks->launched && event->pid == tasks->target->command_pid) {
		process->command = text_copy(tasks->launched);
		process->command_tries = 0;
		process->parent_pid = getpid();
		process->forked = tasks->now;
		tasks->launched = NULL;
	}
	/* The tree of processes takes a process's name and its end from its last program. */
	if (before && tasks_has_record(tasks, before->record))
		task_table_write_process(tasks, process);
	else
		task_table_list_process(tasks, process);
	task_table_add_thread(tasks, process, event->tid, event->name);
}

/* A thread has one row under its latest name: most are named just after they start. */
static void apply_rename(struct tasks *tasks, const struct event *event)
{
	struct thread *thread = tasks_thread(tasks, event->pid, event->tid);
	struct process *process = thread->process;

	/* But an imported file keeps perf's counts, which go by the name at each sample. */
	if (tasks->recorded && strcmp(thread->name, event->name) != 0 &&
	    strcmp(thread->name, RECORDED_NAMELESS) != 0)
		task_table_close_record(thread);
	text_set(thread->name, sizeof(thread->name), event->name);
	if (tasks_has_record(tasks, thread->record))
		task_table_write_thread(tasks, thread);
	if (thread->tid != process->pid)
		return;
	text_set(process->name, sizeof(process->name), event->name);
	if (tasks_has_record(tasks, process->record))
		task_table_write_process(tasks, process);
}

/*
 * At the exec of a setuid, setgid or unreadable program the kernel takes a task's events away,
 * and reports that as its exit. But it lives on, or has ended under another name.
 */
static bool check_exit_is_real(struct tasks *tasks, struct process *process)
{
	struct proc_stat stat;

	if (!tasks->ends_at_setuid || tasks->exits_unsure ||
	    !proc_read_stat("", (struct task_id){ process->pid, process->pid }, &stat) ||
	    proc_start_time(&stat) > process->known_since ||
	    (stat.exiting && !strcmp(stat.name, process->name)))
		return true;
	/* The module's samples go on, and need its new mappings. */
	process->needs_reread = true;
	AUTO_FREE char *name = text_format("%s (pid %u)", stat.name, process->pid);

	if (shortfall_add(&tasks->unfollowed, tasks->recorder, FACT_UNFOLLOWED, name))
		vector_push(
			&tasks->warnings,
			text_format(
				"%s is setuid, setgid or unreadable, so the kernel does not let "
				"pitop follow it or its children; sudo pitop -a sees them",
				name));
	return false;
}

static void apply_exit(struct tasks *tasks, const struct event *event)
{
	struct thread *thread = tasks_thread(tasks, event->pid, event->tid);
	struct process *process = thread->process;
	bool last = thread->ended == TIME_NEVER && !--process->live_threads;
	/* A thread that calls exec takes the number of the main thread, which has ended by then. */
	bool again = thread->ended != TIME_NEVER;

	thread->ended = MIN(thread->ended, event->time);
	if (last)
		task_table_end_process(tasks, process);
	bool lives_on =
		(last || again) && event->tid == event->pid && !check_exit_is_real(tasks, process);

	if (!last || lives_on)
		return;
	process->exited = event->time;
	task_table_list_process(tasks, process);
}

static bool is_known(const struct address_space *space, const struct code_mapping *mapping)
{
	size_t at = vector_partition_point(&space->mappings, it->start < mapping->start);
	const struct mapped_code *code =
		at < space->mappings.count ? &space->mappings.items[at] : NULL;

	return code && code->start == mapping->start && code->end - code->start == mapping->size &&
	       code->file_offset == mapping->file_offset && mapping->inode &&
	       code->binary->status.st_ino == mapping->inode;
}

static void apply_mapping(struct tasks *tasks, const struct event *event)
{
	struct process *process = task_reading_process(tasks, event->pid);

	if (tasks->mappings_repeat && is_known(&process->space, &event->mapping))
		return;
	task_table_map(tasks, process, (struct mapper){ .tid = event->tid, .since = event->time },
		       NULL, &event->mapping);
	task_reading_command(tasks, process);
}

void tasks_apply(struct tasks *tasks, const struct event *event)
{
	tasks->now = event->time;
	if (event->kind == EVENT_TASKS_LOST) {
		vector_for_each(process, &tasks->processes)
			(*process)->needs_reread = true;
		/* An exit may be among them, and its pid must not stay in the target. */
		tasks->exits_unsure = true;
		recorder_fact(tasks->recorder, FACT_TASK_RECORDS, "some were lost");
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
