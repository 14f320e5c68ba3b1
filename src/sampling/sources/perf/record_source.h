/* The source that decodes the records of one event set, merged by time across its rings. */
#pragma once

#include "sampling/source.h"
#include "sampling/sources/perf/event_set.h"
#include "sampling/sources/perf/ring_merge.h"

/* The fields by which two records of a mapping are the same. */
struct mapping_key {
	uint64_t tid, start, size, file_offset, inode;
};

struct record_source {
	struct source source;
	struct perf_event_set set;
	bool was_full; /* a ring had no room for a sample; whoever looks at this clears it */
	uint64_t repeated_weight; /* of the samples that were dropped as second copies */
	bool only_interrupts;	  /* as in a sample_event; for its owner to set */

	uint32_t measure;
	bool charge_user, leaf_only;
	uint32_t skipped_pid; /* or NO_ID */
	size_t largest_record;
	uint64_t reported_lost;
	uint64_t opened, refreshed;
	/* When task records began to be lost, until EVENT_TASKS_LOST has reported it; else 0. */
	uint64_t lost_since;
	struct mapping_key last_mapping;
	/* The id of the perf event that wrote last_mapping. */
	uint64_t last_mapping_id;
	struct ring_merge merge;
};

/*
 * Opens the request's trigger, which has all its attributes but those that the decoder needs of
 * every record. With the measure NO_ID it is the source of tasks. Its `close` operation frees it.
 */
struct error *record_source_open(const struct target *target, const struct sample_request *request,
				 struct ring_plan plan, struct record_source **opened);
