/* What the path of a cgroup says: which unit or container it is, and whether a user means it. */
#pragma once

#include "base/common.h"

/* A part of a path. It is not terminated, and its length is 0 if there is none. */
struct cgroup_unit {
	const char *text;
	int length;
};

/* The short id of the innermost container, or else the innermost systemd unit that is no slice. */
struct cgroup_unit cgroup_unit_of(const char *path);

/*
 * Whether the cgroup is the one that was typed, or lies below it. That may be a path, with or
 * without /sys/fs/cgroup; a unit, with or without ".service"; or the start of a container's id.
 */
bool cgroup_is_within(const char *path, const char *typed);
