/* Where inside one function the samples fell. Of the filter, only the threads count. */
#pragma once

#include "profile/query/selection.h"

struct place_sum {
	uint64_t address;    /* a caller's is inside its call */
	uint32_t file, line; /* the function's own line, even in code that was inlined into it */
	struct amount self;  /* it was executing here */
	struct amount total; /* or was in a call from here; once for each sample */
};

typedef VECTOR(struct place_sum) place_sums;

/*
 * In order of file and line, or of address. On a line, as in the other tables, the time of an
 * inlined callee is not the function's own; at an address it is, since the instruction is. The
 * caller frees the vector.
 */
place_sums lines_by_line(const struct selection *selection, const struct filter *filter,
			 uint32_t function);
place_sums lines_by_address(const struct selection *selection, const struct filter *filter,
			    uint32_t function);

/* Largest first. Samples with no line share a row that has none. */
struct table lines_table(const struct selection *selection, const struct filter *filter,
			 uint32_t function);

/* Every address of the function that the run has seen, in order, and with no amounts. */
place_sums lines_all_places(const struct profile *profile, uint32_t function);

/* For a function none of whose places has a line: the reason, without a full stop. */
const char *lines_why_none(const struct profile *profile, uint32_t function);

/* The thread with the most weight under the function, or NO_ID. */
uint32_t lines_main_thread(const struct selection *selection, const struct filter *filter,
			   uint32_t function);
