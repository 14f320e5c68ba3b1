/* Finds the fields of the kernel's records, whose layout follows their event's attributes. */
#pragma once

#include "import/perf_data/description.h"

/* These point into the record. Fields that the event does not have are 0, or empty. */
struct perf_data_fields {
	struct perf_event_header header;
	uint32_t event; /* NO_ID for a sample whose id is of no event */
	uint64_t time;
	uint32_t pid, tid, cpu;
	struct bytes body; /* of a record that is no sample */

	uint64_t address, period;
	struct bytes counts; /* read with the sample: a value and an id, then perhaps a loss */
	uint64_t own_count, own_id; /* the same, of an event in no group */
	struct bytes chain, branches;
	uint64_t register_abi;
	struct bytes registers, stack;
};

struct error *perf_data_find_fields(const struct perf_data_description *description,
				    struct bytes record, struct perf_data_fields *fields);
