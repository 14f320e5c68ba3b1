/*
 * HotSpot describes its frames only at safepoints, and a sample can fall anywhere: in a prologue,
 * an epilogue, or a barrier that has pushed registers. There the x86-64 instructions tell the rest.
 * On other processors these functions find nothing.
 */
#pragma once

#include "runtimes/jvm/blobs.h"
#include "unwind/processor.h"

/* The way on from an address, if no branch is taken. */
struct jvm_onward {
	const struct jvm_pc *scope; /* the first on it; or NULL */
	bool forks;		    /* a branch comes before that, so it may never be reached */
};

/*
 * Follows a compiled method from the address to where its frame is known, and gives the rule for
 * the address, which may be RULE_UNKNOWN.
 */
struct jvm_onward jvm_follow_method(const struct code_reader *code, const struct jvm_blobs *blobs,
				    const struct jvm_blob *blob, uint64_t address,
				    struct unwind_rule *rule);

/* Where the interpreter has taken a frame down, but has not yet jumped to the caller. */
struct jvm_exit {
	bool is_under_way;
	bool is_on_stack;    /* the return address is the top word, */
	uint8_t pc_register; /* or else in this register */
	uint8_t sp_register; /* which has the caller's stack pointer */
};

struct jvm_exit jvm_follow_interpreter(const struct code_reader *code, uint64_t address);

/* The address of the `push %rbp` with which that entry of the interpreter makes a frame, or 0. */
uint64_t jvm_find_frame_setup(const struct code_reader *code, uint64_t start, uint64_t end);

/* From that address to the first one at which %rbp is the new frame's. */
#define JVM_FRAME_SETUP_BYTES 4
