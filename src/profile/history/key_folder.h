/* Gives the samples before a cut coarser keys: they forget their CPU, and rare stacks shorten. */
#pragma once

#include "profile/history/stack_folder.h"

struct old_key {
	uint32_t id;
	struct sample_key what; /* without the CPU, and with its stack joined */
};

struct key_folder {
	struct stack_folder stacks;
	VECTOR(struct old_key) old_keys;

	/* What key_folder_fold() has made. */
	VECTOR(struct sample_key) keys;
	struct map64 ids; /* of those */
	id_vector key_of_old;
};

struct key_folder key_folder_make(struct draft *draft, const struct measure *measure, uint64_t cut);

/* At a level of stack_folder_fold(). Returns false as soon as there are more than `most_keys`. */
bool key_folder_fold(struct key_folder *folder, unsigned int level, size_t most_keys);

void key_folder_free(struct key_folder *folder);
