/*
 * The memory of a JVM that never ran, laid out as its own tables say. In it the call stub has
 * called the interpreted `com.shop.Cart.main(String[])`, whose line 11 has called the compiled
 * `run()`, which has `total(int)` inlined at line 21, which calls something at line 31.
 */
#pragma once

#include "runtimes/jvm/walker.h"

#define MADE_JVM_START 0x100000
#define MADE_JVM_SIZE 0x10000
#define MADE_JVM_STACK_WORDS 40

/* Offsets in the compiled method's code. */
enum made_jvm_instruction {
	MADE_JVM_STACK_BANG = 0,
	MADE_JVM_PUSH_RBP = 7,
	MADE_JVM_SUB_RSP = 8,
	MADE_JVM_PUSH_RAX = 12, /* the frame is complete */
	MADE_JVM_POP_RAX = 13,
	MADE_JVM_CALL = 14,
	MADE_JVM_ADD_RSP = 19, /* the safepoint */
	MADE_JVM_POP_RBP = 23,
	MADE_JVM_RET = 24,
	MADE_JVM_DEOPT_HANDLER = 25,
};

struct made_jvm {
	struct jvm_memory memory;
	bool has_ended;
	uint8_t bytes[MADE_JVM_SIZE];
	size_t used;
	struct jvm_layout layout;
	uint64_t exports[JVM_EXPORT_COUNT];

	/* Addresses. */
	uint64_t main, total_name, blob, code, scopes, loader, collections, thread;
	uint64_t stack, frame_pointer; /* as `run` has them when it calls */

	struct jvm_walker walker;
};

/* The time that its walker's clock shows. */
extern uint64_t made_jvm_time;

/* Its classes can be unloaded. The thread with tid 7 is named "worker". */
struct made_jvm *made_jvm_new(uint32_t version);
void made_jvm_free(struct made_jvm *jvm);

/* Writes a number of that many bytes. One that would lie outside the memory is dropped. */
void made_jvm_put(struct made_jvm *jvm, uint64_t address, uint64_t value, size_t size);

/* The state of `run` as it is interrupted, with the stack pointer so many bytes above `stack`. */
struct frame_state made_jvm_frame(const struct made_jvm *jvm, uint64_t pc, int64_t above);

/*
 * Walks a sample of that time. The text has each method with its line, innermost first, and `?` for
 * one in doubt. It ends in "native" or "truncated". The caller frees it.
 */
char *made_jvm_walk(struct made_jvm *jvm, struct frame_state frame, uint64_t time);
