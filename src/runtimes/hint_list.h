/* The hints that apply at present. hints.h is how runtimes add to them. */
#pragma once

#include "base/vector.h"

struct hint_entry {
	char *problem;
	id_vector
		pids; /* of the processes to which it applies; the first is the one that is named */
};

/* A zeroed one is empty. An entry is never removed, so that the user is told of it only once. */
struct hint_list {
	VECTOR(struct hint_entry) entries;
	uint32_t epoch; /* of the recording whose processes the entries list */
};

static inline void hint_list_free(struct hint_list *hints)
{
	vector_for_each(entry, &hints->entries) {
		free(entry->problem);
		vector_free(&entry->pids);
	}
	vector_free(&hints->entries);
}
