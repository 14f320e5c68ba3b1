/* For the tests of the ptrace back end. */
#pragma once

#include "support/report.h"
#include "support/truth.h"

/* As in a default container; it is `auto` that has to find the back end. */
#define RECORD_DENIED "without_perf pitop record -o run.pitop "

/* Skips the test unless this user may trace a child, under a seccomp filter. */
void require_tracing(void);

/* Skips the test where Yama forbids this user to attach to a process that pitop did not start. */
void require_attaching(void);

/* Starts recording run.pitop, and waits until the sampling has begun. */
struct job start_tracing(const char *target);

/* The process that traces this one, or 0. */
int tracer_of(int pid);

/* Waits until the process is in that state, as /proc gives it. */
void await_state(int pid, char state);

/* A function's time with its callees; 0 if it has no row. */
double total_ms(struct csv functions, const char *function);

/*
 * The time of one unbroken stretch is off by the gaps between the samples at its two ends. A thread
 * that has used 16 periods with no sample takes the next that comes, so a gap stays under 20.
 */
#define STRETCH_TOLERANCE_MS 80

#define assert_took(functions, function, truth)                                       \
	assert_within(total_ms(functions, function), truth_total_ms(truth, function), \
		      STRETCH_TOLERANCE_MS)

/* In points of per cent, for the share of code that takes turns with other code for so long. */
double interleaved_tolerance(double share_pct, double whole_ms);
