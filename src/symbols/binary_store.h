/* The binaries that processes have mapped, each opened once however many processes use it. */
#pragma once

#include "symbols/binary.h"

struct stored_binary {
	uint64_t device, inode;
	struct binary *binary;
	bool idle; /* it had no users at the last sweep */
};

/* A zeroed store is empty. */
struct binary_store {
	VECTOR(struct stored_binary) files;
	struct map64 by_inode;
	struct binary *vdso, *anonymous;
};

/*
 * The binary behind a mapping of the process. Call it as soon as the mapping is seen: once the
 * process has ended, a deleted file is out of reach. A file that cannot be shown to be the one
 * that was mapped gives a binary with no contents.
 */
struct binary *binary_store_get(struct binary_store *store, uint32_t pid,
				const struct code_mapping *mapping);

/* Frees the binaries that have had no users since the sweep before. */
void binary_store_sweep(struct binary_store *store);

void binary_store_free(struct binary_store *store);
