/*
 * Rebuilds an ELF file from the memory of a process, where the file itself is out of reach: an
 * ordinary user cannot open a library that an upgrade has deleted. What is loaded gives the code,
 * the unwind tables, the exported symbols and the build id, which leads to a debug file.
 */
#pragma once

#include "base/machine.h"
#include "os/process_memory.h"

#define MEMORY_IMAGE_HEAD 4096

struct memory_image {
	struct process_memory memory;
	bool is_mapped; /* the process still has the mapping, whether or not it can be read */
	uint64_t start; /* where the start of the file is */
	char head[MEMORY_IMAGE_HEAD]; /* the headers and the build id */
};

#define NO_MEMORY_IMAGE ((struct memory_image){ .memory = NO_PROCESS_MEMORY })

/* Whether the process still has the mapping, as part of an ELF file whose memory can be read. */
bool memory_image_find(struct memory_image *image, uint32_t pid,
		       const struct code_mapping *mapping);

/* Whether the file has the same headers and build id. */
bool memory_image_starts_as(const struct memory_image *image, int fd);

/*
 * A 64-bit ELF file of about `limit` bytes at most, or NULL; `size` is then above the limit if that
 * was why. The caller frees it.
 */
char *memory_image_rebuild(const struct memory_image *image, size_t limit, size_t *size);

/* Bytes as they are, or NULL: the vDSO is mapped whole. The caller frees them. */
char *memory_image_copy(const struct memory_image *image, size_t size);

void memory_image_close(struct memory_image *image);

#define AUTO_MEMORY_IMAGE CLEANUP(memory_image_close)
