#include "sampling/sources/bpf/plan_table.h"

#include <bpf/bpf.h>

/* Where the table is full, the process's samples keep their native frames. */
static void write_plan(struct plan_watcher *watcher, uint32_t pid, const struct capture_plan *plan)
{
	int map = container_of(watcher, struct bpf_plan_table, watcher)->map;

	if (plan)
		bpf_map_update_elem(map, &pid, plan, BPF_ANY);
	else
		bpf_map_delete_elem(map, &pid);
}

void bpf_plan_table_open(struct bpf_plan_table *table, struct capture_plans *plans, int map)
{
	*table = (struct bpf_plan_table){ { write_plan }, plans, map };
	capture_plans_watch(plans, &table->watcher);
}

void bpf_plan_table_close(struct bpf_plan_table *table)
{
	capture_plans_unwatch(table->plans, &table->watcher);
	table->plans = NULL;
}
