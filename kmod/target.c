// SPDX-License-Identifier: GPL-2.0
#include "target.h"

#include <linux/cpumask.h>
#include <linux/delay.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

/* A round finds only what the threads of the round before started, so few are ever needed. */
#define MOST_ROUNDS 32

/*
 * A thread that is being created may be too far along to inherit, and not yet be listed. Nothing
 * tells when that is over, so the next round waits for far longer than it takes as a rule.
 */
#define CLONE_MS 2

/* Room for threads that start between counting and listing. */
#define SPARE_THREADS 64

static bool names_possible_cpus(const struct pitop_selection *selection)
{
	u32 i;

	for (i = 0; i < selection->id_count; i++)
		if (selection->ids[i] >= nr_cpu_ids || !cpu_possible(selection->ids[i]))
			return false;
	return true;
}

int pitop_selection_init(struct pitop_selection *selection, const struct pitop_target *target,
			 struct pid_namespace *namespace)
{
	bool system = target->kind == PITOP_TARGET_SYSTEM;

	if (target->kind > PITOP_TARGET_COMMAND || target->reserved ||
	    target->id_count > PITOP_MOST_IDS || (!system && !target->id_count))
		return -EINVAL;
	*selection = (struct pitop_selection){ .kind = target->kind,
					       .id_count = target->id_count,
					       .namespace = namespace };
	if (!target->id_count)
		return 0;
	selection->ids = vmemdup_user(u64_to_user_ptr(target->ids), target->id_count * sizeof(u32));
	if (IS_ERR(selection->ids))
		return PTR_ERR(selection->ids);
	if (system && !names_possible_cpus(selection)) {
		pitop_selection_free(selection);
		return -EINVAL;
	}
	return 0;
}

void pitop_selection_free(struct pitop_selection *selection)
{
	kvfree(selection->ids);
}

/* Returns how many threads there are, and takes a reference to each that there is room for. */
static size_t list_threads(struct pid *pid, struct task_struct **threads, size_t room)
{
	struct task_struct *member, *thread;
	size_t count = 0;

	rcu_read_lock();
	member = pid_task(pid, PIDTYPE_PID);
	if (member) {
		for_each_thread(member, thread) {
			if (count < room)
				threads[count] = get_task_struct(thread);
			count++;
		}
	}
	rcu_read_unlock();
	return count;
}

/* Returns how many threads were newly attached, or an error. */
static long attach_threads(struct pid *pid, pitop_attach_function *attach, void *context)
{
	size_t room = list_threads(pid, NULL, 0) + SPARE_THREADS;
	struct task_struct **threads = kvmalloc_array(room, sizeof(*threads), GFP_KERNEL);
	long attached = 0;
	size_t count, i;

	if (!threads)
		return -ENOMEM;
	count = min(list_threads(pid, threads, room), room);
	for (i = 0; i < count && attached >= 0; i++) {
		int error = fatal_signal_pending(current) ? -EINTR : attach(threads[i], context);

		if (!error)
			attached++;
		else if (error != -EEXIST && error != -ESRCH)
			attached = error;
		cond_resched();
	}
	for (i = 0; i < count; i++)
		put_task_struct(threads[i]);
	kvfree(threads);
	return attached;
}

/* Returns 0 once a round finds nothing new, or an error. */
static int attach_all(struct pid **pids, u32 count, pitop_attach_function *attach, void *context)
{
	int round;

	for (round = 0; round < MOST_ROUNDS; round++) {
		bool any = false;
		u32 i;

		for (i = 0; i < count; i++) {
			long attached = pids[i] ? attach_threads(pids[i], attach, context) : 0;

			if (attached < 0)
				return attached;
			any |= attached > 0;
			cond_resched();
		}
		if (!any)
			return round ? 0 : -ESRCH;
		msleep(CLONE_MS);
	}
	return -EAGAIN;
}

int pitop_selection_attach(const struct pitop_selection *selection, pitop_attach_function *attach,
			   void *context)
{
	struct pid **pids = kvmalloc_array(selection->id_count, sizeof(*pids), GFP_KERNEL);
	int error;
	u32 i;

	if (!pids)
		return -ENOMEM;
	/* Held, so that a number cannot come to mean another process between rounds. */
	rcu_read_lock();
	for (i = 0; i < selection->id_count; i++)
		pids[i] = get_pid(find_pid_ns(selection->ids[i], selection->namespace));
	rcu_read_unlock();
	error = attach_all(pids, selection->id_count, attach, context);
	for (i = 0; i < selection->id_count; i++)
		put_pid(pids[i]);
	kvfree(pids);
	return error;
}
