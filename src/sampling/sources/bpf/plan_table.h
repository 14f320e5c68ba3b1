/* Keeps the kernel's table of capture plans equal to the collector's. */
#pragma once

#include "capture/plans.h"

/* A zeroed one is closed. */
struct bpf_plan_table {
	struct plan_watcher watcher;
	struct capture_plans *plans;
	int map; /* its owner's descriptor */
};

void bpf_plan_table_open(struct bpf_plan_table *table, struct capture_plans *plans, int map);
void bpf_plan_table_close(struct bpf_plan_table *table);
