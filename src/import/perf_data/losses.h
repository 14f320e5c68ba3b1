/*
 * Counts each lost sample once. A full ring says when it lost how many records, but not whose they
 * were. Newer versions of perf add each event's own total at the end, which says whose but not
 * when. With both, the totals count, and are spread over time as the rings' losses were.
 */
#pragma once

#include "import/perf_data/fields.h"
#include "sampling/event.h"

struct ring_loss {
	uint64_t time, lost;
	uint32_t event; /* that wrote to the ring next */
};

/* A zeroed one is ready. */
struct perf_data_losses {
	VECTOR(struct ring_loss) in_rings; /* held back, where totals may follow */
	VECTOR(uint64_t) totals;	   /* by event */
};

bool perf_data_is_loss(uint32_t type);

/* `has_time`: the time in the fields is the record's own. */
struct error *perf_data_convert_loss(struct perf_data_losses *losses,
				     const struct perf_data_description *description,
				     const struct perf_data_fields *fields, bool has_time,
				     struct event_sink *sink);

/* Gives what was held back, under the times at which it happened. */
void perf_data_losses_finish(struct perf_data_losses *losses,
			     const struct perf_data_description *description, uint64_t end_time,
			     struct event_sink *sink);

void perf_data_losses_free(struct perf_data_losses *losses);
