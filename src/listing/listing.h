/* One function as its binary and its source files have it: its instructions and its lines. */
#pragma once

#include "listing/origin.h"
#include "profile/query/lines.h"
#include "symbols/disassembler.h"

/* Texts are safe to show, and belong to the listing. */
struct listed_instruction {
	uint64_t address;
	uint32_t size;
	uint32_t file, line; /* the function's own line; the file is in `files`, unless line is 0 */
	const char *text;
	const char *inlined; /* the function whose code it is, if that is another; else NULL */
};

struct listed_file {
	const char *path;
	text_list lines;
	bool was_read;
	bool is_doubtful; /* it has changed since its process started */
	char *why_not;	  /* why it has no lines */
};

/* A zeroed one is empty, and must not move once it is open. */
struct listing {
	struct origin origin;
	uint32_t function;
	VECTOR(struct listed_instruction) instructions; /* in order of address */
	VECTOR(struct listed_file) files;
	char *why_not; /* why it has no instructions */

	struct disassembler *disassembler;
	struct debug_budget budget;
	struct intern_pool texts;
	struct map64 listed_parts; /* by their start */
	size_t code_size;
	bool left_out_code;
};

/* A language's function has no instructions, and finds its files through a thread that ran it. */
void listing_open(struct listing *listing, const struct profile *profile, uint32_t function,
		  uint32_t thread, const char *path_map);

/* Adds the parts of the function that hold these places: cold ones, or more inlined copies. */
void listing_cover(struct listing *listing, const place_sums *places);

/* Adds a sentence for each limit that has left out some of its instructions, or their lines. */
void listing_explain_limits(const struct listing *listing, text_list *notes);

/* The instruction that holds an address, or NULL. */
const struct listed_instruction *listing_instruction_at(const struct listing *listing,
							uint64_t address);

/* The index of a file, which is added if it is new. */
uint32_t listing_file(struct listing *listing, const char *path);

/* The file, with its lines read if they can be. It moves when another is added. */
const struct listed_file *listing_read_file(struct listing *listing, uint32_t index);

void listing_close(struct listing *listing);
