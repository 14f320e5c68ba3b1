#include "capture/plans.h"

const struct capture_plan *capture_plans_find(const struct capture_plans *plans, uint32_t pid)
{
	uint32_t index = plans ? map64_get(&plans->by_pid, pid) : NO_ID;

	return index == NO_ID ? NULL : &plans->processes.items[index].plan;
}

static void keep(struct capture_plans *plans, struct planned_process process)
{
	uint32_t index = map64_intern(&plans->by_pid, process.pid, plans->processes.count);

	if (index == plans->processes.count)
		vector_push(&plans->processes, process);
	else
		plans->processes.items[index] = process;
	plans->kinds |= 1U << process.plan.label.kind;
}

static void drop(struct capture_plans *plans, uint32_t pid)
{
	uint32_t index = map64_get(&plans->by_pid, pid);

	plans->processes.items[index] = plans->processes.items[--plans->processes.count];
	map64_set(&plans->by_pid, plans->processes.items[index].pid, index);
	map64_remove(&plans->by_pid, pid);
}

void capture_plans_set(struct capture_plans *plans, uint32_t pid, const struct capture_plan *plan)
{
	if (plan)
		keep(plans, (struct planned_process){ pid, *plan });
	else if (capture_plans_find(plans, pid))
		drop(plans, pid);
	else
		return;
	plans->changes++;
	vector_for_each(watcher, &plans->watchers)
		(*watcher)->changed(*watcher, pid, capture_plans_find(plans, pid));
}

void capture_plans_watch(struct capture_plans *plans, struct plan_watcher *watcher)
{
	if (!plans)
		return;
	vector_push(&plans->watchers, watcher);
	vector_for_each(process, &plans->processes)
		watcher->changed(watcher, process->pid, &process->plan);
}

void capture_plans_unwatch(struct capture_plans *plans, struct plan_watcher *watcher)
{
	for (size_t i = plans ? plans->watchers.count : 0; i--;)
		if (plans->watchers.items[i] == watcher)
			vector_remove(&plans->watchers, i);
}

void capture_plans_free(struct capture_plans *plans)
{
	vector_free(&plans->processes);
	map64_free(&plans->by_pid);
	vector_free(&plans->watchers);
}
