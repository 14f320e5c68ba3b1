/* The memory of a made-up Python process, in the layout of any version. */
#pragma once

#include "runtimes/python/objects.h"

#define MADE_PYTHON_START 0x10000 /* of its memory, and the address of _PyRuntime */
#define MADE_THREAD_POINTER 0x7000

struct made_python {
	struct capture_memory memory;
	struct python_plan plan;
	VECTOR(uint8_t) bytes;
	uint64_t interpreter;
};

/* With no memory at all. */
void made_python_init_empty(struct made_python *python, uint32_t minor, bool is_free_threaded);

/* With an interpreter that has no threads. */
void made_python_init(struct made_python *python, uint32_t minor, bool is_free_threaded);
void made_python_free(struct made_python *python);

/* Returns the address of that many new zeros. */
uint64_t made_python_allocate(struct made_python *python, size_t size);
void made_python_write(struct made_python *python, uint64_t address, const void *bytes,
		       size_t size);
void made_python_set(struct made_python *python, uint64_t address, uint64_t word);

uint64_t made_python_object(struct made_python *python, const char *type, size_t size);
uint64_t made_python_string(struct made_python *python, const char *ascii);

/* It starts at that line, and has two instructions, which are on the next line. */
uint64_t made_python_code(struct made_python *python, const char *name, const char *file,
			  uint32_t first_line);

/*
 * Adds a thread whose frames run these codes, from the outermost, within one call of the evaluation
 * loop. Returns the address of its innermost frame.
 */
uint64_t made_python_thread(struct made_python *python, uint64_t id, const uint64_t *codes,
			    size_t count);

/* Captures the thread whose id is MADE_THREAD_POINTER. The result lasts until the next call. */
const struct captured *made_python_capture(struct made_python *python);
