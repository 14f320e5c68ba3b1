/* What is being profiled. The session keeps it up to date; samplers and sources read it. */
#pragma once

#include <sys/resource.h>

#include "base/text.h"
#include "os/task_id.h"

#define TARGET_MOST_CGROUPS 16

enum target_kind {
	TARGET_SYSTEM,
	TARGET_PROCESSES,
	TARGET_COMMAND
};

struct target {
	enum target_kind kind;
	id_vector processes;	     /* those alive, children included; empty for the system */
	struct tracer *tracer;	     /* while the ptrace back end is attached */
	struct capture_plans *plans; /* the collector's; NULL where there is none */
	/* Adds to the list the children that were forked a moment ago. May be NULL. */
	void (*catch_up)(const struct target *self);

	/* For the system: only the tasks within this cgroup are recorded. May be NULL. */
	const char *cgroup;
	/*
	 * The folders of the cgroups that it names, for the kernel to take samples only in and
	 * below them. Empty where the kernel cannot: the collector then drops the other tasks'
	 * samples.
	 */
	text_list cgroup_folders;

	/* For a command. */
	uint32_t command_pid;
	bool held;	     /* it has been forked, and waits to exec */
	bool exited;	     /* it is a zombie, so /proc still has its stat but not its memory */
	struct rusage usage; /* once it has exited: its own and its waited-for children's */
};

/*
 * For whoever opens events on the processes. One that was forked since the list was last changed
 * has inherited none, and would be missed for good, with all its children.
 */
void target_catch_up(const struct target *target);

/* Whether it may be sampled by a timer on every CPU. For processes, not where CPUs are isolated. */
bool target_allows_cpu_timers(const struct target *target);

/* Asks the kernel, since the list learns of an exit only later. */
bool target_is_alive(const struct target *target);

/* These add what is alive now. `root` stands before /proc in paths: "" but for tests. */
void target_list_processes(const struct target *target, const char *root, id_vector *pids);
void target_list_threads(const struct target *target, const char *root, task_vector *threads);
