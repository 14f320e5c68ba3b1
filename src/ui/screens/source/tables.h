/* The two tables of the Source screen: a listing, with the samples' shares beside it. */
#pragma once

#include "listing/listing.h"

/* A line's key. An instruction's is its address. */
static inline uint64_t source_line_key(uint32_t file, uint32_t line)
{
	return map64_pair(file, line);
}

/* The row of the samples that have no line. */
#define SOURCE_NO_LINE UINT64_MAX

/* What shares are of: all samples, and the weight of those with the function on their stack. */
struct source_whole {
	const struct selection *selection;
	uint64_t function;
};

/* Adds to the notes why a file's text is missing. */
struct table source_table_of_lines(struct listing *listing, struct source_whole whole,
				   const place_sums *lines, text_list *notes);

/* Without instructions, the sampled addresses alone. */
struct table source_table_of_instructions(const struct listing *listing, struct source_whole whole,
					  const place_sums *addresses);

/* The key of the row with the largest total, among some unless NULL. False if none has any. */
bool source_table_hottest(const struct table *table, const key_vector *among, uint64_t *key);
