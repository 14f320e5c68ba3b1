/* The template interpreter: where its code lies, and which parts of it run without a frame. */
#pragma once

#include "runtimes/jvm/instructions.h"

/* Code that a call of a method enters. */
struct jvm_entry {
	uint64_t start, end;
	uint64_t frame_setup; /* 0 if it makes no frame, as for Math.sin */
};

/* Set `vm` and `code` in a zeroed one. */
struct jvm_interpreter {
	const struct hotspot *vm;
	const struct code_reader *code;
	uint64_t start, end; /* both 0 until the JVM has made it */
	uint64_t looked;     /* when it was last looked for */
	VECTOR(struct jvm_entry) entries;
	VECTOR(struct jvm_exit) exits;
	struct map64 exit_of_address;
};

/* Reads where it is, unless that is known, or was tried since the sample. */
void jvm_interpreter_find(struct jvm_interpreter *interpreter);

static inline bool jvm_interpreter_has(const struct jvm_interpreter *interpreter, uint64_t address)
{
	return address >= interpreter->start && address < interpreter->end;
}

/* The entry that has the address, or NULL. */
const struct jvm_entry *jvm_interpreter_entry(const struct jvm_interpreter *interpreter,
					      uint64_t address);

/* For an address at which a thread was interrupted. */
struct jvm_exit jvm_interpreter_exit(struct jvm_interpreter *interpreter, uint64_t address);

void jvm_interpreter_free(struct jvm_interpreter *interpreter);
