/* The perf_event_open system call, and its errors in a user's words. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/error.h"

#define PERF_EVERY_TASK (-1)

/* Returns a descriptor that closes on exec, or -1 with errno set. Sets the attributes' size. */
int perf_open_event(struct perf_event_attr *attributes, pid_t pid, int cpu, int group_fd);

/* The same for the tasks on that CPU which are in or below the cgroup with this folder. */
int perf_open_cgroup_event(struct perf_event_attr *attributes, const char *folder, int cpu);

/*
 * Opens the event disabled and closes it: for the calling thread, or with a `cpu` that is not -1
 * for everything on that CPU. Returns 0 or the errno.
 */
int perf_open_probe(const struct perf_event_attr *attributes, int cpu);

/*
 * Why opening the event failed with this errno, which the error keeps. A second line gives the
 * command that would fix it, if there is one. `pid` is the process that the event was for, 0, or
 * PERF_EVERY_TASK. `root` is put before /proc and /sys.
 */
struct error *perf_open_error(const char *root, int code, const struct perf_event_attr *attributes,
			      pid_t pid);

/* The same on one line. The caller frees it. */
char *perf_open_explain(const char *root, int code, const struct perf_event_attr *attributes,
			bool system_wide);
