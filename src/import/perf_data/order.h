/*
 * Puts records in order of time. perf writes each CPU's ring in turn and marks the end of each
 * round, so a record can be older only than those of its own round and of the one before. A round
 * can be of any size: what does not fit in memory waits in a file without a name.
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "import/perf_data/bytes.h"

struct perf_data_round {
	VECTOR(uint8_t) held;
	int file;	  /* what came before those, or -1 */
	uint64_t on_file; /* its size */
};

struct waiting_record {
	uint64_t time, offset;
	uint32_t size, round;
};

struct perf_data_order {
	struct error *(*deliver)(struct perf_data_order *self, struct bytes record);
	struct perf_data_round rounds[2];
	uint32_t round; /* the one that is being read */
	VECTOR(struct waiting_record) waiting;
	uint64_t latest, safe_until;
};

void perf_data_order_init(struct perf_data_order *order,
			  struct error *(*deliver)(struct perf_data_order *, struct bytes));

/* Keeps a copy of the record. */
struct error *perf_data_order_add(struct perf_data_order *order, uint64_t time,
				  struct bytes record);

/* Delivers the records before which nothing can come any more; all of them after the last round. */
struct error *perf_data_order_end_round(struct perf_data_order *order, bool last);

void perf_data_order_free(struct perf_data_order *order);
