/* Gives the samples before a cut coarser keys: they forget their CPU, and rare stacks shorten. */
#pragma once

#include "profile/history/stack_folder.h"

struct key_folder {
	struct stack_folder stacks;
	const struct sample_log *log;
	bool *is_old; /* by key of the log: whether it has any time before the cut */

	/* What key_folder_fold() has made. */
	VECTOR(struct sample_key) keys;
	struct map64 ids; /* of those */
	id_vector key_of_old;
};

struct key_folder key_folder_make(struct draft *draft, const struct measure *measure, uint64_t cut);

/* At a level of stack_folder.h. Returns false as soon as there are more than `most_keys`. */
bool key_folder_fold(struct key_folder *folder, unsigned int level, size_t most_keys);

void key_folder_free(struct key_folder *folder);
