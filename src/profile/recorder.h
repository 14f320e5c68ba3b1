/*
 * The writing side of a profile: gives ids to what is sampled, and gathers what is new into the
 * next batch. It keeps no samples, so recording takes little memory however long it runs.
 * Records that need no interning are pushed straight into `batch`.
 */
#pragma once

#include "base/intern.h"
#include "base/tree_index.h"
#include "profile/records.h"

/* Wherever a stack's frames are given, this bit on a frame's id sets the stack's `is_dispatch`. */
#define AS_DISPATCH (1U << 31)
/* The same for `allocates`. */
#define AS_ALLOCATION (1U << 30)

/* A sample of the batch whose stack is yet to be looked up, as is its context if that is NO_ID. */
struct pending_sample {
	uint32_t row, frame_count;
	struct context_record where;
};

/*
 * An id that is kept for later, with the epoch in which the recorder gave it out. Once that epoch
 * is over it reads as NO_ID, so nobody has to be told to forget it. A zeroed one holds no id.
 */
struct cached_id {
	uint32_t id, epoch;
};

struct recorder {
	struct batch batch;
	uint32_t epoch; /* never 0; changes when all ids become void, as at a rotation */
	struct intern_pool strings, binaries, functions, inlines, measures, series, objects, wakers;
	/* The ids of plain contexts, by thread and CPU. A row has those of a few adjacent CPUs. */
	struct map64 context_rows;
	id_vector plain_contexts;
	struct map64 task_contexts[TASK_STATE_COUNT]; /* by the plain context and the task */
	struct map64 causes;	    /* numbers each pair of an object and a call */
	struct map64 wait_contexts; /* by the context without them, and that number */
	struct tree_index stacks;
	uint32_t forgotten_stacks; /* the ids of those in the index come after these */
	VECTOR(struct pending_sample) pending;
	id_vector pending_frames;
	struct map64 name_rows, inlining_rows; /* in the batch, by frame */
	struct map64 line_frames;	       /* by function and line */
	uint32_t frame_count, process_count, thread_count, context_count;
};

void recorder_init(struct recorder *recorder);
void recorder_free(struct recorder *recorder);

static inline struct cached_id recorder_cache(const struct recorder *recorder, uint32_t id)
{
	return (struct cached_id){ id, recorder->epoch };
}

/* The id, or NO_ID if it is void. */
static inline uint32_t recorder_cached(const struct recorder *recorder, struct cached_id cached)
{
	return cached.epoch == recorder->epoch ? cached.id : NO_ID;
}

/*
 * For a whole table of ids, which keeps one epoch for them all. Returns true if the table's ids are
 * void, and sets its epoch to the current one: the caller then empties the table.
 */
static inline bool recorder_renew_epoch(const struct recorder *recorder, uint32_t *epoch)
{
	if (*epoch == recorder->epoch)
		return false;
	*epoch = recorder->epoch;
	return true;
}

/* Hands over all that was gathered since the last call. The caller frees the batch. */
struct batch recorder_take(struct recorder *recorder, uint64_t end_time);

/* Whether the batch should be taken now, to keep its chunk well within the format's limits. */
bool recorder_is_full(const struct recorder *recorder);

/*
 * Whether they would take too much of a history of that many bytes. Where the batches are watched,
 * a profile cannot free these stacks either, and there each takes far more room.
 */
bool recorder_has_too_many_stacks(const struct recorder *recorder, size_t history, bool is_watched);

/* Voids the ids of all stacks. Take the batch next: stacks that come again are defined again. */
void recorder_forget_stacks(struct recorder *recorder);

/* Equal arguments give equal ids. NULL is the empty string. */
uint32_t recorder_string(struct recorder *recorder, const char *text);
uint32_t recorder_binary(struct recorder *recorder, const char *path, const char *build_id,
			 enum binary_kind kind);
uint32_t recorder_binary_of(struct recorder *recorder, struct binary_record binary);
uint32_t recorder_function(struct recorder *recorder, uint32_t binary, const char *name,
			   uint64_t start, enum function_naming naming);
uint32_t recorder_function_of(struct recorder *recorder, struct function_record function);
uint32_t recorder_inline(struct recorder *recorder, struct inline_record call);
uint32_t recorder_stack(struct recorder *recorder, uint32_t parent, uint32_t frame);
uint32_t recorder_context(struct recorder *recorder, struct context_record context);
uint32_t recorder_object(struct recorder *recorder, enum object_kind kind, const char *name);
uint32_t recorder_waker(struct recorder *recorder, struct waker_record waker);
uint32_t recorder_measure(struct recorder *recorder, struct measure_record measure);
uint32_t recorder_series(struct recorder *recorder, const char *sampler,
			 const struct series_description *description);

/* The stack of these frames, of which the root is first. */
uint32_t recorder_stack_of(struct recorder *recorder, const id_vector *frames);

/*
 * Adds a sample with the stack of these frames. Stacks are looked up many at a time, so its `stack`
 * in the batch is set only by the time that the batch is taken.
 */
void recorder_sample(struct recorder *recorder, struct sample_record sample,
		     const id_vector *frames);

/* The same, and its `context` is looked up along with the stack. */
void recorder_sample_at(struct recorder *recorder, struct sample_record sample,
			struct context_record where, const id_vector *frames);

/* Each call makes a new frame, with the given name; name.frame is ignored. */
uint32_t recorder_frame(struct recorder *recorder, struct frame_record frame,
			struct name_record name);

/* The frame of a language's function at a line of its `file`. Equal arguments give equal ids. */
uint32_t recorder_line_frame(struct recorder *recorder, uint32_t function, uint32_t line);

/* Makes a frame of the function [unsampled]. A stack has that frame alone. */
uint32_t recorder_unsampled_frame(struct recorder *recorder);
/* Gives a frame a better name. `innermost` is the inlined call that it is in, or NOT_INLINED. */
void recorder_rename(struct recorder *recorder, struct name_record name, uint32_t innermost);

/* With the id NO_ID these make a new one; with a known id they rename it. */
uint32_t recorder_process(struct recorder *recorder, struct process_record process);
uint32_t recorder_thread(struct recorder *recorder, struct thread_record thread);

void recorder_fact(struct recorder *recorder, const char *key, const char *value);
