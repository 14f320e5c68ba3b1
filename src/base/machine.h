/* A thread's state at a sample: what the sources capture and the unwinder reads. */
#pragma once

#include "base/common.h"

/* Registers are numbered as DWARF numbers them. */
#if defined(__x86_64__)
#define REGISTER_FP 6
#define REGISTER_SP 7
#define REGISTER_PC 16
#define REGISTER_COUNT 17
#else
#error "pitop runs on x86-64 only"
#endif

struct registers {
	uint64_t value[REGISTER_COUNT];
};

/* A copy of the stack, from the stack pointer up. */
struct stack_copy {
	const uint8_t *bytes;
	size_t size;
};

/* Executable memory of a process. The path is as the kernel gives it, and may be empty. */
struct code_mapping {
	uint64_t start, size, file_offset;
	uint64_t device, inode;
	uint64_t generation; /* of the inode; 0 if not known */
	const char *path;
};
