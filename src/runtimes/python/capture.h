/*
 * Reads a thread's Python frames at the instant of a sample. It finds the thread's state, and then
 * follows its frames from the one that is executing. Names are copied at once, since code can be
 * freed at any time. Lines are read later, from a code object that still has the same digest.
 *
 * The result is a python_header and the python_frames. A frame is followed by its python_code and
 * that by its python_texts, but for those that are in the result already.
 */
#pragma once

#include "capture/capture.h"

#define PYTHON_MOST_THREADS 2048 /* that are looked at, to find the sampled one */
#define PYTHON_KNOWN_OBJECTS 32

/* These hold every field that is read. Each object is at least as large, or has others behind it.
 */
#define PYTHON_THREAD_BYTES 192
#define PYTHON_FRAME_BYTES 80
#define PYTHON_FRAME_OBJECT_BYTES 112 /* before 3.11 */
#define PYTHON_CODE_BYTES 176

/* Offsets into CPython's structures, and a few constants. layouts.def has their values. */
struct python_offsets {
#define FIELD(name, ...) __s16 name;
#define PUBLISHED(...)
#include "runtimes/python/layouts.def"
#undef FIELD
#undef PUBLISHED
};

struct python_plan {
	__u64 runtime; /* the address of _PyRuntime */
	__s32 slot;    /* from the thread pointer to a pointer to the thread's state; 0: unknown */
	__u32 minor;   /* 11 for Python 3.11 */
	struct python_offsets at;
};

struct python_header {
	__u64 thread,
		interpreter; /* the addresses of their states; 0 if the thread has no frames */
	__u64 thread_id;     /* its pthread_t */
	__u64 thread_pointer;
	__u32 own_tid;	      /* as its pid namespace numbers it */
	__u16 threads_passed; /* before it was found */
	__u8 is_collecting;   /* some thread is in the garbage collector */
	__u8 is_torn;	      /* the frames were being linked, and mean nothing */
};

struct python_frame {
	/*
	 * From 3.11, in the frame with which a call of the evaluation loop began: an address in
	 * that call's native frame. It is 0 in the others. Before 3.11 each frame has a call of its
	 * own, and this is the address of its globals.
	 */
	__u64 anchor;
	__s32 instruction; /* in bytes from the start of the bytecode; negative if not known */
	__u32 code;	   /* where its python_code is in the result */
};

struct python_code {
	__u64 address, file_address;
	__u32 digest, first_line;
	__u16 name, file; /* where their python_texts are in the result; 0 if they were not read */
	__u32 end;	  /* of what came into the result with it */
};

/* The characters follow it. */
struct python_text {
	__u32 size; /* in bytes */
	__u32 character_size;
};

enum python_phase {
	PYTHON_BEGINNING,
	PYTHON_FINDING_THREAD,
	PYTHON_TAKING_FRAMES,
};

/* Objects that are in the result, by a hash of their address. */
struct python_known {
	__u16 places[PYTHON_KNOWN_OBJECTS];
	__u64 addresses[PYTHON_KNOWN_OBJECTS];
};

struct python_state {
	__u64 block[32]; /* the object that was read last */
	__u64 interpreter, thread, frame;
	__u64 cframe;	  /* in 3.11 and 3.12: the _PyCFrame of the call that runs `frame` */
	__u32 last_frame; /* where it is in the result, while it lacks its anchor; or 0 */
	__u32 phase;
	struct python_known codes, strings;
};

/* The field at that offset in a block of 256 bytes. It lies in the lowest bits. */
CAPTURE_INLINE __u64 python_field(const __u64 *block, __s16 offset)
{
	__u64 index = (__u16)offset / 8;

	capture_pin(index);
	return block[index & 31] >> (offset & 7) * 8;
}

CAPTURE_INLINE __u64 python_mix(__u64 digest, __u64 word)
{
	digest = (digest ^ word) * 0x9e3779b97f4a7c15ULL;
	return digest ^ digest >> 29;
}

/* Of the fields of a code object that never change. */
CAPTURE_INLINE __u32 python_code_digest(const struct python_offsets *at, const __u64 *code)
{
	__u64 digest = python_mix(0, python_field(code, at->object_type));

	digest = python_mix(digest, python_field(code, at->code_name));
	digest = python_mix(digest, python_field(code, at->code_file));
	digest = python_mix(digest, python_field(code, at->code_lines));
	digest = python_mix(digest, (__u32)python_field(code, at->code_first_line));
	digest = python_mix(digest, python_field(code, at->object_length));
	if (at->code_version)
		digest = python_mix(digest, (__u32)python_field(code, at->code_version));
	return digest >> 32 | 1;
}

/*
 * `head` is the string's object from its length on: the length, the hash and the state. Returns the
 * address of its characters. The size is 0 for a string that keeps them elsewhere, or is too long.
 */
CAPTURE_INLINE __u64 python_text_of(const struct python_offsets *at, __u64 string,
				    const __u64 *head, struct python_text *text)
{
	__u32 state = (__u32)head[2] >> (at->string_kind_bit & 31);

	text->character_size = state & 7;
	text->size = head[0] * text->character_size;
	if (!(state & 8) || head[0] > CAPTURE_LONGEST_COPY || text->size > CAPTURE_LONGEST_COPY)
		text->size = 0;
	return string + (state & 16 ? at->string_ascii : at->string_wide);
}

CAPTURE_INLINE __u64 python_known_slot(__u64 address)
{
	__u64 slot = python_mix(0, address) >> 40;

	capture_pin(slot);
	return slot % PYTHON_KNOWN_OBJECTS;
}

/* Returns where the string's text is in the result, or 0 if it cannot be read. */
CAPTURE_INLINE __u32 python_take_text(struct capture_run *run, const struct python_offsets *at,
				      struct python_state *state, __u64 string)
{
	__u64 slot = python_known_slot(string);
	__u32 place = run->size;

	if (state->strings.addresses[slot] == string)
		return state->strings.places[slot];
	struct python_text *text = capture_add(run, struct python_text);

	if (!text || !read_user(run, state->block, string + at->object_length, 24))
		return 0;
	__u64 characters = python_text_of(at, string, state->block, text);

	if (!capture_copy(run, characters, text->size))
		return 0;
	state->strings.addresses[slot] = string;
	state->strings.places[slot] = place;
	return place;
}

/* Returns where the code's record is in the result, or 0 if there is no room for it. */
CAPTURE_INLINE __u32 python_take_code(struct capture_run *run, const struct python_offsets *at,
				      struct python_state *state, __u64 address)
{
	__u64 slot = python_known_slot(address);
	__u32 place = run->size;

	if (address && state->codes.addresses[slot] == address)
		return state->codes.places[slot];
	struct python_code *code = capture_add(run, struct python_code);

	if (!code)
		return 0;
	state->codes.addresses[slot] = code->address = address;
	state->codes.places[slot] = place;
	if (read_user(run, state->block, address, PYTHON_CODE_BYTES)) {
		code->digest = python_code_digest(at, state->block);
		code->first_line = python_field(state->block, at->code_first_line);
		code->file_address = python_field(state->block, at->code_file);
		code->name =
			python_take_text(run, at, state, python_field(state->block, at->code_name));
		code->file = python_take_text(run, at, state, code->file_address);
	}
	code->end = run->size;
	return run->is_cut ? 0 : place;
}

/* The place of the frame in `block` within its bytecode. */
CAPTURE_INLINE __s32 python_instruction(struct capture_run *run, const struct python_plan *plan,
					const __u64 *block, __u64 code)
{
	const struct python_offsets *at = &plan->at;
	__u64 instruction = python_field(block, at->frame_instruction);
	__u64 bytecode = code + at->code_size;

	if (plan->minor <= 10)
		return (__u32)instruction << (plan->minor == 10);
	/* Without the GIL, each thread specialises a copy of its own. */
	__u32 copy = at->frame_copy ? python_field(block, at->frame_copy) : 0;

	if (copy)
		bytecode = read_user_64(run, read_user_64(run, code + at->code_copies) + 8 +
						     8 * (__u64)copy);
	return instruction - bytecode < 1 << 30 ? (__s32)(instruction - bytecode) : -1;
}

/* The frame before this one has ended a call of the evaluation loop. */
CAPTURE_INLINE void python_end_call(struct capture_run *run, const struct python_plan *plan,
				    struct python_state *state, struct python_header *header,
				    __u64 anchor)
{
	struct python_frame *last = capture_item(run, struct python_frame, state->last_frame);

	if (last && state->last_frame)
		last->anchor = anchor;
	state->last_frame = 0;
	if (plan->minor > 12)
		return;
	/* A call publishes its _PyCFrame before it fills it in. Its caller's knows what comes next.
	 */
	state->cframe = read_user_64(run, state->cframe + plan->at.cframe_previous);
	if (read_user_64(run, state->cframe + plan->at.cframe_frame) != state->frame)
		header->is_torn = true;
}

CAPTURE_INLINE bool python_take_frame(struct capture_run *run, const struct python_plan *plan,
				      struct python_state *state, struct python_header *header)
{
	const struct python_offsets *at = &plan->at;
	__u64 address = state->frame;

	if (plan->minor <= 10 ? !read_user(run, state->block, address, PYTHON_FRAME_OBJECT_BYTES) :
				!read_user(run, state->block, address, PYTHON_FRAME_BYTES))
		return capture_cut(run);
	bool is_entry = plan->minor >= 11 &&
			(__u8)python_field(state->block, at->frame_entry) >= at->entry_value;

	state->frame = python_field(state->block, at->frame_previous);
	/* From 3.12 the entry is a frame without code, which lies on the native stack. */
	if (!is_entry || plan->minor == 11) {
		__u64 code = python_field(state->block, at->frame_code) & ~7ULL;
		__u32 place = run->size;
		struct python_frame *frame = capture_add(run, struct python_frame);

		if (!frame)
			return false;
		state->last_frame = place;
		if (plan->minor <= 10)
			frame->anchor = python_field(state->block, at->frame_globals);
		frame->instruction = python_instruction(run, plan, state->block, code);
		frame->code = python_take_code(run, at, state, code);
		if (!frame->code)
			return false;
	}
	if (is_entry)
		python_end_call(run, plan, state, header,
				plan->minor == 11 ? state->cframe : address);
	else if (!state->frame && plan->minor >= 11)
		header->is_torn = true;
	return state->frame && !header->is_torn;
}

/* `block` holds a thread's state. */
CAPTURE_INLINE bool python_is_sampled_thread(const struct capture_run *run,
					     const struct python_offsets *at, const __u64 *block)
{
	__u64 pointer = run->thread.thread_pointer, id = python_field(block, at->thread_id);

	if (!pointer)
		return at->thread_native_id &&
		       python_field(block, at->thread_native_id) == run->thread.tid;
#ifdef __x86_64__
	return id == pointer;
#else
	/* Here the thread library's structure ends at the thread pointer. */
	return pointer - id < 4096;
#endif
}

/*
 * Takes that state if it is the sampled thread's and has frames. A thread has one in each
 * interpreter that it has entered, and one that it has made for a new thread bears its id at first.
 */
CAPTURE_INLINE bool python_try_thread(struct capture_run *run, const struct python_plan *plan,
				      struct python_state *state, struct python_header *header,
				      __u64 thread)
{
	const struct python_offsets *at = &plan->at;

	if (!read_user(run, state->block, thread, PYTHON_THREAD_BYTES) ||
	    !python_is_sampled_thread(run, at, state->block))
		return false;
	state->frame = python_field(state->block, at->thread_frame);
	if (plan->minor == 11 || plan->minor == 12) {
		state->cframe = state->frame;
		state->frame = read_user_64(run, state->cframe + at->cframe_frame);
	}
	if (!state->frame)
		return false;
	header->thread = thread;
	header->thread_id = python_field(state->block, at->thread_id);
	header->interpreter = python_field(state->block, at->thread_interpreter);
	header->is_collecting =
		!!read_user_32(run, header->interpreter + at->interpreter_gc + at->gc_collecting);
	state->phase = PYTHON_TAKING_FRAMES;
	return true;
}

CAPTURE_INLINE bool python_find_thread(struct capture_run *run, const struct python_plan *plan,
				       struct python_state *state, struct python_header *header)
{
	const struct python_offsets *at = &plan->at;

	if (state->phase == PYTHON_BEGINNING) {
		header->thread_pointer = run->thread.thread_pointer;
		header->own_tid = run->thread.tid;
		if (!header->thread_pointer && !at->thread_native_id)
			return capture_cut(run);
		if (plan->slot && header->thread_pointer)
			state->thread = read_user_64(run, header->thread_pointer + plan->slot);
	} else if (!state->thread) {
		if (!state->interpreter)
			return false;
		state->thread = read_user_64(run, state->interpreter + at->interpreter_threads);
		state->interpreter = read_user_64(run, state->interpreter + at->interpreter_next);
	}
	if (state->thread && python_try_thread(run, plan, state, header, state->thread))
		return true;
	if (state->phase == PYTHON_BEGINNING) {
		state->phase = PYTHON_FINDING_THREAD;
		state->interpreter = read_user_64(run, plan->runtime + at->runtime_interpreters);
		state->thread = 0;
		return true;
	}
	if (state->thread)
		state->thread = python_field(state->block, at->thread_next);
	return ++header->threads_passed < PYTHON_MOST_THREADS;
}

CAPTURE_INLINE bool python_step(struct capture_run *run, const struct python_plan *plan,
				struct python_state *state)
{
	struct python_header *header = state->phase == PYTHON_BEGINNING ?
					       capture_add(run, struct python_header) :
					       capture_item(run, struct python_header, 0);

	if (!header)
		return false;
	return state->phase == PYTHON_TAKING_FRAMES ? python_take_frame(run, plan, state, header) :
						      python_find_thread(run, plan, state, header);
}
