/* For the tests of the ptrace back end. */
#pragma once

#include "support/report.h"

/* As in a default container; it is `auto` that has to find the back end. */
#define RECORD_DENIED "without_perf pitop record -o run.pitop "

/* Skips the test unless this user may trace a child, under a seccomp filter. */
void require_tracing(void);

/* Starts recording run.pitop, and waits until the sampling has begun. */
struct job start_tracing(const char *target);

/* The process that traces this one, or 0. */
int tracer_of(int pid);
