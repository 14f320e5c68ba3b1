/* Follows which cgroup each process is in. */
#pragma once

#include "collect/tasks.h"

/* After a fork or an exec. It stands for a process that ends before /proc can be asked. */
void task_cgroup_inherit(struct process *process, const struct process *from);

/* Has /proc asked at the next refresh, however recently it was. */
void task_cgroup_doubt(struct process *process);

/* Asks /proc if it is time to. Returns whether it did, and not for the first time. */
bool task_cgroup_refresh(struct tasks *tasks, struct process *process);
