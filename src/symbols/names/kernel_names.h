/* Names for the running kernel's addresses, by the cheapest way that is allowed. */
#pragma once

#include "symbols/names/kernel_query.h"
#include "symbols/names/kernel_symbols.h"

/* A zeroed one is ready, and does nothing until it is first asked. */
struct kernel_names {
	enum {
		KERNEL_UNTRIED,
		KERNEL_HIDDEN,
		KERNEL_BY_QUERY,
		KERNEL_BY_LIST
	} way;
	struct kernel_query query;
	char answer[KERNEL_ANSWER_SIZE];
	struct kernel_symbols list;
};

/* Its texts last until the next call. */
struct kernel_name {
	const char *symbol; /* NULL if there is none */
	uint64_t start;
	const char *module; /* "[kernel]", "[ext4]" */
};

struct kernel_name kernel_names_find(struct kernel_names *names, uint64_t address);
void kernel_names_free(struct kernel_names *names);
