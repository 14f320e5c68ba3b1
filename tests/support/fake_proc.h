/* Writes files of a /proc tree in the scratch folder, in the kernel's formats. */
#pragma once

#include "support/scratch.h"

struct fake_task {
	int pid, tid;
	const char *name;
	int started, nice, realtime_priority, policy, child_faults;
};

static inline void fake_proc_write_stat(struct fake_task task)
{
	scratch_write(scratch_text("proc/%d/task/%d/stat", task.pid, task.tid),
		      scratch_text("%d (%s) S 1 1 1 0 -1 4194304 90 %d 0 0 0 0 0 0 20 %d 1 0 %d "
				   "3133440 380 18446744073709551615 0 0 0 0 0 0 0 0 0 0 0 0 17 0 "
				   "%d %d 0 0 0\n",
				   task.tid, task.name, task.child_faults, task.nice, task.started,
				   task.realtime_priority, task.policy));
}
