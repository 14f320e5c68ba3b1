/* Children of the test whose true counts are known. They are killed if the test ends first. */
#pragma once

#include "base/common.h"

struct child {
	int pid;
	int gate;
};

/* Forks a child that waits, then does the work and exits. */
struct child child_hold(void (*work)(void));
void child_release(struct child *child);

/* Releases the child if it is held, and fails the test unless it exits with status 0. */
void child_finish(struct child *child);
void child_kill(struct child *child);

/* For workloads, which cannot use Criterion: ends the process with status 1 unless it holds. */
void must(bool condition);

/* Writes to a file in /proc or /sys. Only a guest's are ever touched. */
bool set_kernel_file(const char *path, const char *text);

void call_getppid(unsigned times);
void burn_cpu(uint64_t nanoseconds);
void run_on_cpu(int cpu);
void run_in_thread(void *(*function)(void *));

/* The work of most tests. */
#define CALLS 500
void make_calls(void);
