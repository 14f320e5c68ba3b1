/*
 * The capture of a toy interpreter, tests/programs/toy.c. Each of its threads has a list of frames,
 * whose head lies at a fixed distance from the thread pointer, and also in a table by tid.
 */
#pragma once

#include "capture/capture.h"

struct toy_plan {
	__u64 head_offset; /* from the thread pointer */
	__u64 threads;	   /* the address of the first struct toy_thread */
};

/* As they are in the interpreter. */
struct toy_thread {
	__u64 next, tid, head_address;
};

struct toy_frame {
	__u64 caller, name, name_length;
};

/* The result starts with this. Each frame, from the leaf, is its name's length and the name. */
struct toy_header {
	__u64 frames, sp;
	__u64 thread_pointer_agrees; /* with the table */
};

struct toy_state {
	bool has_begun, has_thread;
	__u64 at;
};

CAPTURE_INLINE bool toy_find_thread(struct capture_run *run, const struct toy_plan *plan,
				    struct toy_state *state, struct toy_header *header)
{
	struct toy_thread thread;

	if (!read_user(run, &thread, state->at, sizeof(thread)))
		return false;
	state->has_thread = thread.tid == run->thread.tid;
	state->at = state->has_thread ? read_user_64(run, thread.head_address) : thread.next;
	header->thread_pointer_agrees =
		run->thread.thread_pointer + plan->head_offset == thread.head_address;
	return state->at;
}

CAPTURE_INLINE bool toy_take_frame(struct capture_run *run, struct toy_state *state,
				   struct toy_header *header)
{
	struct toy_frame frame;

	if (!read_user(run, &frame, state->at, sizeof(frame)))
		return capture_cut(run);
	__u64 *length = capture_add(run, __u64);

	if (!length || !capture_copy(run, frame.name, frame.name_length))
		return capture_cut(run);
	*length = frame.name_length;
	header->frames++;
	state->at = frame.caller;
	return state->at;
}

CAPTURE_INLINE bool toy_step(struct capture_run *run, const struct toy_plan *plan,
			     struct toy_state *state)
{
	struct toy_header *header = state->has_begun ? capture_item(run, struct toy_header, 0) :
						       capture_add(run, struct toy_header);

	if (!header)
		return false;
	if (!state->has_begun) {
		header->sp = run->thread.registers[CAPTURE_SP];
		state->at = read_user_64(run, plan->threads);
		state->has_begun = true;
	}
	return state->has_thread ? toy_take_frame(run, state, header) :
				   toy_find_thread(run, plan, state, header);
}
