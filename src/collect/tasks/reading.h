/* What events do not tell, from /proc: tasks that were there before pitop, and arguments. */
#pragma once

#include "collect/tasks.h"

/* The process with that pid. It is read if it is not known, or if events of it were lost. */
struct process *task_reading_process(struct tasks *tasks, uint32_t pid);

/* Takes the process as it is now, in place of what was known under its pid. */
struct process *task_reading_afresh(struct tasks *tasks, uint32_t pid);

/* Notes the process's root while it can be seen: its children may end before theirs can. */
void task_reading_root(struct tasks *tasks, struct process *process);

/* Looks for the arguments of a new program, a few times at most. */
void task_reading_command(struct tasks *tasks, struct process *process);
