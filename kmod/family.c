// SPDX-License-Identifier: GPL-2.0
#include "family.h"

#include <linux/binfmts.h>
#include <linux/bitmap.h>
#include <linux/sched/coredump.h>
#include <linux/sched/signal.h>
#include <linux/threads.h>
#include <linux/vmalloc.h>

#include "probes.h"
#include "target.h"

/* By the numbers of the first pid namespace, in which every process has one. */
struct pitop_family {
	DECLARE_BITMAP(members, PID_MAX_LIMIT);
	DECLARE_BITMAP(awaiting_exec, PID_MAX_LIMIT); /* these join at their next exec */
};

static void inherit(struct pitop_family *family, pid_t parent, pid_t child)
{
	assign_bit(child, family->members, test_bit(parent, family->members));
	assign_bit(child, family->awaiting_exec, test_bit(parent, family->awaiting_exec));
}

/* The child has not run yet. */
static void on_fork(void *context, struct task_struct *parent, struct task_struct *child)
{
	if (child->tgid != parent->tgid)
		inherit(context, parent->tgid, child->tgid);
}

/*
 * perf takes a process's events away when it becomes a setuid program, which it tells in this way.
 * The reader then hears no more of its mappings, and would give its samples wrong names.
 */
static void on_exec(void *context, struct task_struct *task, pid_t old_tid,
		    struct linux_binprm *binary)
{
	struct pitop_family *family = context;

	if (test_and_clear_bit(task->tgid, family->awaiting_exec) ||
	    test_bit(task->tgid, family->members))
		assign_bit(task->tgid, family->members, get_dumpable(task->mm) == SUID_DUMP_USER);
}

static const struct pitop_probe probes[] = {
	{ "sched_process_exec", on_exec },
	{ "sched_process_fork", on_fork },
};

static int add_process(struct task_struct *thread, void *bits)
{
	if (READ_ONCE(thread->flags) & PF_EXITING)
		return -ESRCH;
	return test_and_set_bit(thread->tgid, bits) ? -EEXIST : 0;
}

/* These were forked before their parents had their bits. The list has a parent before its child. */
static void add_young_children(unsigned long *bits, u64 since)
{
	struct task_struct *process;

	rcu_read_lock();
	for_each_process(process) if (process->start_time >= since &&
				      test_bit(rcu_dereference(process->real_parent)->tgid, bits))
		set_bit(process->tgid, bits);
	rcu_read_unlock();
}

static int follow(struct pitop_family *family, const struct pitop_selection *selection, u64 since)
{
	unsigned long *bits =
		selection->kind == PITOP_TARGET_COMMAND ? family->awaiting_exec : family->members;
	int error = pitop_probes_register(probes, ARRAY_SIZE(probes), family);

	if (error)
		return error;
	error = pitop_selection_attach(selection, add_process, bits);
	if (error)
		pitop_probes_unregister(probes, ARRAY_SIZE(probes), family);
	else
		add_young_children(bits, since);
	return error;
}

struct pitop_family *pitop_family_create(const struct pitop_target *target,
					 struct pid_namespace *namespace, u64 since)
{
	struct pitop_selection selection;
	struct pitop_family *family;
	int error = pitop_selection_init(&selection, target, namespace);

	if (error)
		return ERR_PTR(error);
	family = vzalloc(sizeof(*family));
	error = family ? follow(family, &selection, since) : -ENOMEM;
	pitop_selection_free(&selection);
	if (error) {
		vfree(family);
		return ERR_PTR(error);
	}
	return family;
}

void pitop_family_destroy(struct pitop_family *family)
{
	pitop_probes_unregister(probes, ARRAY_SIZE(probes), family);
	vfree(family);
}

bool pitop_family_has_current(const struct pitop_family *family)
{
	return test_bit(current->tgid, family->members);
}
