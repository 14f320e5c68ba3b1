/*
 * Makes the tables of CPU time add up to what the kernel has charged, by recording the time that no
 * sample saw as the function [unsampled]. It reads the kernel's clocks now and then, and settles
 * each reading when the events have come up to its time.
 */
#pragma once

#include "base/clock.h"
#include "collect/tasks.h"
#include "collect/unsampled/balance.h"
#include "profile/recorder.h"

/* How the CPU time is sampled. */
struct cpu_sampling {
	uint32_t measure;
	uint64_t period;
	bool user_only;	    /* the kernel's time gets no samples */
	bool stops_threads; /* by ptrace */
	bool is_per_cpu;    /* the timers are the CPUs', and not the threads' own */
};

struct pending_clocks {
	enum {
		CLOCKS_FIRST,
		CLOCKS_NEXT,
		CLOCKS_LAST
	} place;
	struct cpu_sampling sampling; /* which the first starts */
	struct cpu_clocks clocks;
};

struct unsampled_recorder {
	struct tasks *tasks;
	const uint64_t *start; /* the time that is 0 in the recording */

	bool is_reading, has_read;
	uint64_t next_reading, reading_cost;
	uint64_t busy_until; /* readings come more often until then */
	VECTOR(struct pending_clocks) pending;

	/* These are as of the events that have come. */
	bool is_open;
	bool has_handed_over; /* some thread, from perf to ptrace stops */
	struct cpu_sampling sampling;
	struct balance balance;
	const char *cause; /* as last put in the recording */

	uint32_t epoch; /* of the recorder, for the rest */
	uint32_t frame;
	uint32_t thread_rows; /* that only unsampled time has brought into the recording */
};

/*
 * Each of these takes a reading, which is settled by the first event after it. The caller sees to
 * it that one comes.
 */
void unsampled_start(struct unsampled_recorder *self, struct cpu_sampling sampling);
void unsampled_read(struct unsampled_recorder *self);
void unsampled_stop(struct unsampled_recorder *self);

/* When unsampled_read() should next be called. */
static inline uint64_t unsampled_next_reading(const struct unsampled_recorder *self)
{
	return self->is_reading && !self->pending.count ? self->next_reading : TIME_NEVER;
}

/* Give it every event that goes to the tasks or the tables, before they get it. */
void unsampled_follow(struct unsampled_recorder *self, const struct event *event);

void unsampled_free(struct unsampled_recorder *self);
