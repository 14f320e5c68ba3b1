/*
 * Asks the kernel for the name of one address. Reading its whole list of symbols takes as much
 * CPU as all the rest of a short recording, where a question takes microseconds. The questions go
 * through a BPF program that formats "%pS" and is attached to nothing, so they need root and
 * Linux 5.13.
 */
#pragma once

#include "base/common.h"

#define KERNEL_ANSWER_SIZE 640

struct kernel_query {
	struct bpf_object *object;
	int program, answer; /* its descriptors */
};

/* Returns false if the kernel does not allow it. Close the query either way. */
bool kernel_query_open(struct kernel_query *query);

/* The answer is "name+0xOFFSET/0xSIZE [module]", or a bare number where there is no symbol. */
bool kernel_query_ask(const struct kernel_query *query, uint64_t address,
		      char answer[KERNEL_ANSWER_SIZE]);

void kernel_query_close(struct kernel_query *query);
