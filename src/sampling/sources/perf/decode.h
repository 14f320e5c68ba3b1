/* Turns perf records into events. */
#pragma once

#include <linux/perf_event.h>

#include "sampling/event.h"

/* The sample_type bits that the decoder needs: every record starts or ends with these fields. */
#define PERF_DECODE_BASICS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU)

struct perf_basics {
	uint32_t pid, tid;
	uint64_t time, id;
	uint32_t cpu, reserved;
};

/* What follows the header of a fork or an exit. */
struct perf_task_record {
	uint32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

/* The registers to ask for: all that unwinding can need, or the program counter alone. */
uint64_t perf_decode_register_mask(bool for_unwinding);

/* Where a record's time is, in bytes from its start. */
size_t perf_decode_time_offset(const struct perf_event_header *header);

/*
 * Decodes a record of an event with these attributes, and gives the id of that event. Returns
 * false for one that is of no interest or malformed. Leaves the measure for the caller to set.
 */
bool perf_decode(const struct perf_event_attr *attributes, const struct perf_event_header *record,
		 struct event *event, uint64_t *id);
