/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is known of each thread that makes system calls, in memory that is set aside at the start.
 * A thread is known by its task's address and holds no reference, so each must be removed as it
 * exits. Nothing here sleeps, and none of it is for interrupt context.
 */
#ifndef PITOP_THREAD_TABLE_H
#define PITOP_THREAD_TABLE_H

#include <linux/sched.h>

/* Once it is in the table, only the thread itself uses this. */
struct pitop_thread {
	u64 entered; /* when its open call began, or 0 */
	u32 call;
	bool awaits_exec;
};

struct pitop_thread_table;

/* Returns NULL without memory. */
struct pitop_thread_table *pitop_thread_table_create(void);
void pitop_thread_table_destroy(struct pitop_thread_table *table);

/* Returns 0, -EEXIST, -ESRCH for a thread that is exiting, or -ENOSPC. */
int pitop_thread_table_add(struct pitop_thread_table *table, struct task_struct *task,
			   bool awaits_exec);

/* These two are for the current thread. */
struct pitop_thread *pitop_thread_table_find(struct pitop_thread_table *table);
void pitop_thread_table_remove(struct pitop_thread_table *table);

#endif
