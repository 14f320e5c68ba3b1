/*
 * The capture plans of the target's processes. The collector keeps them as its events say, and each
 * source that can capture watches them. A source may be ahead of the events, or behind: a result
 * counts only if its lineage is that of its process. All of this is on the collector's thread.
 */
#pragma once

#include "base/map64.h"
#include "base/vector.h"
#include "capture/captured.h"

struct plan_watcher {
	/* The plan is NULL where the process has none any more. */
	void (*changed)(struct plan_watcher *self, uint32_t pid, const struct capture_plan *plan);
};

struct planned_process {
	uint32_t pid;
	struct capture_plan plan;
};

/* A zeroed one is empty. So is NULL, for finding and watching. */
struct capture_plans {
	VECTOR(struct planned_process) processes;
	struct map64 by_pid;
	VECTOR(struct plan_watcher *) watchers;
	uint32_t kinds;	   /* a bit for each that a plan has ever had */
	uint64_t changes;  /* so far */
	uint64_t lineages; /* that have been given out */
};

/* NULL if it has none. The pointer lasts until the next change. */
const struct capture_plan *capture_plans_find(const struct capture_plans *plans, uint32_t pid);

/* Gives a process that plan, or with NULL takes its plan away. */
void capture_plans_set(struct capture_plans *plans, uint32_t pid, const struct capture_plan *plan);

/* The watcher is told at once of the plans there are. */
void capture_plans_watch(struct capture_plans *plans, struct plan_watcher *watcher);
void capture_plans_unwatch(struct capture_plans *plans, struct plan_watcher *watcher);

void capture_plans_free(struct capture_plans *plans);
