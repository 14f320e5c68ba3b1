/* Puts a sample's Python frames among its native ones, and decides which of those are hidden. */
#pragma once

#include "runtimes/python/result.h"
#include "runtimes/python/roles.h"

enum python_look {
	LOOK_PLAIN,
	LOOK_HIDDEN,
	LOOK_UNNAMED,	/* it runs a Python function that was not captured */
	LOOK_BUILTIN,	/* by the name in its table of methods */
	LOOK_COLLECTOR, /* as the garbage collector */
	LOOK_GIL,	/* as a wait for the GIL */
};

/* A native frame. */
struct python_place {
	struct python_native native;
	uint64_t stack_pointer;
	bool is_waiting;   /* for a condition variable or a mutex */
	bool is_generated; /* as the trampolines of -X perf are */

	/* The results. */
	uint32_t frames_end; /* the Python frames below this index come before it */
	enum python_look look;
};

/* Both lists start at the root. */
struct python_stack {
	VECTOR(struct python_place) places;
	python_calls calls;
	const struct python_header *header;
	bool has_anchors; /* Python is 3.11 or later */
	bool is_embedded; /* the interpreter shares its binary with a program */
	bool native_is_whole, python_is_whole;
	uint32_t outer_frames; /* a result: so many Python frames lie beyond all native ones */
};

/* Sets `header`, `calls` and `python_is_whole`. False if it is too short to be a result. */
bool python_stack_parse(struct python_stack *stack, const struct captured *captured);

/* Sets the results. */
void python_stack_merge(struct python_stack *stack);

void python_stack_free(struct python_stack *stack);
