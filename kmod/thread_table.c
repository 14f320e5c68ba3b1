// SPDX-License-Identifier: GPL-2.0
#include "thread_table.h"

#include <linux/hash.h>
#include <linux/spinlock.h>
#include <linux/vmalloc.h>

/* With 20,000 threads, about one bucket in 70,000 overflows. */
#define BUCKET_BITS 12
#define BUCKET_SIZE 16

/* An entry never moves, so that a thread can find its own without the lock. */
struct bucket {
	const struct task_struct *tasks[BUCKET_SIZE];
	struct pitop_thread threads[BUCKET_SIZE];
};

struct pitop_thread_table {
	struct bucket buckets[1 << BUCKET_BITS];
	raw_spinlock_t lock; /* for adding and removing */
};

struct pitop_thread_table *pitop_thread_table_create(void)
{
	struct pitop_thread_table *table = vzalloc(sizeof(*table));

	if (table)
		raw_spin_lock_init(&table->lock);
	return table;
}

void pitop_thread_table_destroy(struct pitop_thread_table *table)
{
	vfree(table);
}

static struct bucket *bucket_of(struct pitop_thread_table *table, const struct task_struct *task)
{
	return &table->buckets[hash_ptr(task, BUCKET_BITS)];
}

static int index_of(const struct bucket *bucket, const struct task_struct *task)
{
	int i;

	for (i = 0; i < BUCKET_SIZE; i++)
		if (READ_ONCE(bucket->tasks[i]) == task)
			return i;
	return -1;
}

static int add_locked(struct bucket *bucket, struct task_struct *task, bool awaits_exec)
{
	int free = index_of(bucket, NULL);

	/* A thread sets this before it takes the lock to remove itself, so none is left behind. */
	if (READ_ONCE(task->flags) & PF_EXITING)
		return -ESRCH;
	if (index_of(bucket, task) >= 0)
		return -EEXIST;
	if (free < 0)
		return -ENOSPC;
	bucket->threads[free] = (struct pitop_thread){ .awaits_exec = awaits_exec };
	/* Pairs with the barrier in pitop_thread_table_find(). */
	smp_store_release(&bucket->tasks[free], task);
	return 0;
}

int pitop_thread_table_add(struct pitop_thread_table *table, struct task_struct *task,
			   bool awaits_exec)
{
	int error;

	raw_spin_lock(&table->lock);
	error = add_locked(bucket_of(table, task), task, awaits_exec);
	raw_spin_unlock(&table->lock);
	return error;
}

struct pitop_thread *pitop_thread_table_find(struct pitop_thread_table *table)
{
	struct bucket *bucket = bucket_of(table, current);
	int index = index_of(bucket, current);

	if (index < 0)
		return NULL;
	/* Pairs with the release in add_locked(). */
	smp_rmb();
	return &bucket->threads[index];
}

void pitop_thread_table_remove(struct pitop_thread_table *table)
{
	struct bucket *bucket = bucket_of(table, current);
	int index;

	raw_spin_lock(&table->lock);
	index = index_of(bucket, current);
	if (index >= 0)
		WRITE_ONCE(bucket->tasks[index], NULL);
	raw_spin_unlock(&table->lock);
}
