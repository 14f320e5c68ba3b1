/*
 * The ids by which the kernel knows the target's cgroups. A service's cgroup is removed when it
 * stops, and has another id when it starts again, so whoever filters by them must keep looking.
 */
#pragma once

#include "sampling/target.h"

/* A zeroed one watches nothing. */
struct cgroup_watch {
	const text_list *folders;	   /* the target's */
	uint64_t ids[TARGET_MOST_CGROUPS]; /* zeros follow the last */
};

struct cgroup_watch cgroup_watch_of(const struct target *target);

/* Returns whether an id has changed. */
bool cgroup_watch_look(struct cgroup_watch *watch);
