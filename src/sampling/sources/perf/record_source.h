/* The source that decodes the records of one event set, merged by time across its rings. */
#pragma once

#include "sampling/source.h"
#include "sampling/sources/perf/event_set.h"
#include "sampling/sources/perf/ring_merge.h"

/* What tells one record of a mapping from the next. */
struct heard_mapping {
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
	uint64_t deaf_since; /* when records of tasks began to go unheard, until that is told; or 0
			      */
	struct heard_mapping last_mapping;
	uint64_t last_mapping_id; /* of the event that told of it */
	struct ring_merge merge;
};

/*
 * Opens the request's trigger, which has all its attributes but those that the decoder needs of
 * every record. With the measure NO_ID it is the source of tasks. Its `close` operation frees it.
 */
struct error *record_source_open(const struct target *target, const struct sample_request *request,
				 struct ring_plan plan, struct record_source **opened);
