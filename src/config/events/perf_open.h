/* The perf_event_open system call, and its errors in a user's words. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/common.h"

/* Returns a descriptor that closes on exec, or -1 with errno set. Sets the attributes' size. */
int perf_open_event(struct perf_event_attr *attributes, pid_t pid, int cpu, int group_fd);

/*
 * Opens the event disabled and closes it: for the calling thread, or with a `cpu` that is not -1
 * for everything on that CPU. Returns 0 or the errno.
 */
int perf_open_probe(const struct perf_event_attr *attributes, int cpu);

/*
 * Why opening the event failed with this errno, and the command that would fix it if there is
 * one, on one line. `root` is put before /proc and /sys. The caller frees it.
 */
char *perf_open_explain(const char *root, int code, const struct perf_event_attr *attributes,
			bool system_wide);
