/* The lists of processes and threads, for the other files of this folder. */
#pragma once

#include "collect/tasks.h"
#include "os/memory_map.h"

static inline uint64_t task_table_thread_key(const struct process *process, uint32_t tid)
{
	return map64_pair(process->serial, tid);
}

/* The latest with that number, which may have ended; or NULL. */
struct process *task_table_find_process(const struct tasks *tasks, uint32_t pid);
struct thread *task_table_find_thread(const struct tasks *tasks, const struct process *process,
				      uint32_t tid);

/* Ends the one that had the pid before, and takes over its root. */
struct process *task_table_add_process(struct tasks *tasks, uint32_t pid, const char *name);
struct thread *task_table_add_thread(struct tasks *tasks, struct process *process, uint32_t tid,
				     const char *name);
void task_table_end_process(struct tasks *tasks, struct process *process);

/* The mapper's pid and root are the process's, and need not be set. `map` is NULL for an event. */
void task_table_map(struct tasks *tasks, struct process *process, struct mapper mapper,
		    const struct memory_map *map, const struct code_mapping *mapping);

/* Puts the process and its unrecorded ancestors in the recording, or updates its record. */
void task_table_write_process(struct tasks *tasks, struct process *process);

/*
 * Brings its record up to date for the tree of processes. Of the whole system, only the processes
 * that were sampled and their ancestors get one.
 */
void task_table_list_process(struct tasks *tasks, struct process *process);

/* Puts the thread and its process in the recording, or updates its record. */
void task_table_write_thread(struct tasks *tasks, struct thread *thread);

/* The thread's samples so far stay with its record, and later ones get a new record. */
void task_table_close_record(struct thread *thread);
