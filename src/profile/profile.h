/*
 * A run in memory: everything that its batches have delivered. One thread owns a profile. All
 * its strings are safe to show, and stay where they are until the profile is freed.
 */
#pragma once

#include "base/intern.h"
#include "profile/call_tree.h"
#include "profile/duplicate_names.h"
#include "profile/schema.h"
#include "profile/span_index.h"

/* The name of the function TRUNCATED_FUNCTION, and in tables of its binary. */
#define TRUNCATED "[truncated]"

/* How much of a measure's weight was seen, and how well. */
struct measure_totals {
	uint64_t sampled, unsampled;
	struct amount truncated; /* the samples whose stack is not whole */
};

struct measure {
	struct measure_record record;
	struct sample_log log;
	struct span_index index;       /* where the samples are spans */
	struct measure_totals totals;  /* of the whole run, without the spans that are still open */
	VECTOR(struct interval) spans; /* when it was sampled; one still open ends at LONGEST_RUN */
	VECTOR(struct loss_record) losses;
};

struct track_point {
	uint64_t time;
	uint64_t span; /* for an amount: how long before `time` it covers */
	int64_t value;
};

/* One series of a sampler's readings. */
struct track {
	const char *sampler;
	struct series_description description;
	VECTOR(struct track_point) points; /* in order of time */
};

/* A frame's latest name and inlining. frames.h reads these. */
struct frame_name {
	uint32_t function, file, line;
	uint32_t inlined;
	uint32_t first_stack; /* no earlier stack has the frame */
};

struct profile {
	uint64_t started; /* nanoseconds since 1970, or 0 if that is not known */
	uint64_t end_time;
	bool finished;	   /* the run has ended, and all of it is here */
	uint64_t revision; /* changes with every batch */

	struct intern_pool texts;
	id_vector text_of_string;    /* equal texts share an id */
	struct map64 masked_strings; /* the command lines that have been searched for secrets */
	VECTOR(struct fact_record) facts;
	VECTOR(struct binary_record) binaries;
	VECTOR(struct function_record) functions;
	VECTOR(struct frame_record) frames;
	VECTOR(struct frame_name) names; /* by frame */
	VECTOR(struct inline_record) inlines;
	struct duplicate_names duplicate_names;
	VECTOR(struct stack_record) stacks;
	VECTOR(struct process_record) processes;
	VECTOR(struct thread_record) threads;
	VECTOR(struct context_record) contexts;
	VECTOR(struct measure) measures;
	VECTOR(struct state_record) states;
	VECTOR(struct track) tracks;
	mark_vector marks;
	struct call_tree tree;
	bool counts_unsampled; /* it defines the function [unsampled] */
	bool inlines_folded;   /* see frames_fold_inlines() */
	struct id_counts counts;

	/* Coarsening renumbers stacks and adds contexts; these lead from a batch's ids to ours. */
	bool is_renumbered;   /* until then the ids are the same, which saves reading these */
	id_vector own_stacks; /* of those that have not been forgotten */
	VECTOR(uint16_t) stack_depths; /* of the same */
	uint64_t forgotten_stacks;
	id_vector own_contexts;
	struct map64 coarse_contexts; /* by thread */
	uint64_t coarse_until;
	size_t samples_size_left, points_size_left; /* by the last coarsening */
};

void profile_init(struct profile *profile);
void profile_free(struct profile *profile);

#define AUTO_PROFILE CLEANUP(profile_free)

/* Adds the batch. One with a value out of range is refused whole. */
struct error *profile_apply(struct profile *profile, const struct batch *batch);

static inline uint32_t profile_own_stack(const struct profile *profile, uint32_t stack)
{
	return stack == EMPTY_STACK || !profile->is_renumbered ?
		       stack :
		       profile->own_stacks.items[stack - profile->forgotten_stacks - 1];
}

/* Whether that entry of its log is one span, and not a sample or a sum of coarse time. */
static inline bool measure_is_span_at(const struct measure *measure, size_t position)
{
	return measure->record.is_span && position >= measure->log.coarse.amounts.count;
}

/* Adds to the measure's log. What reaches back into coarse time is moved or cut. */
void measure_add_sample(struct measure *measure, uint64_t time, struct sample_key what,
			uint64_t weight);

static inline const char *profile_string(const struct profile *profile, uint32_t string)
{
	return intern_get(&profile->texts, profile->text_of_string.items[string]);
}

static inline const char *profile_function_name(const struct profile *profile, uint32_t function)
{
	if (function == TRUNCATED_FUNCTION)
		return TRUNCATED;
	return profile_string(profile, profile->functions.items[function].name);
}

static inline uint32_t profile_function_count(const struct profile *profile)
{
	return profile->functions.count;
}

static inline uint32_t profile_function_binary(const struct profile *profile, uint32_t function)
{
	return profile->functions.items[function].binary;
}

static inline bool profile_has_inlined_calls(const struct profile *profile)
{
	return profile->inlines.count > NOT_INLINED + 1;
}

static inline bool profile_function_is_inlined(const struct profile *profile, uint32_t function)
{
	return profile->functions.items[function].naming == FUNCTION_INLINED;
}

static inline bool profile_function_is_unsampled(const struct profile *profile, uint32_t function)
{
	return profile->functions.items[function].naming == FUNCTION_UNSAMPLED;
}

/* False for [truncated] and [unsampled], which have no address and no source. */
static inline bool profile_function_is_code(const struct profile *profile, uint32_t function)
{
	return function != TRUNCATED_FUNCTION && !profile_function_is_unsampled(profile, function);
}

/* What tells it from others of its name in its binary: "util.c", "0x1a40"; or NULL. */
static inline const char *profile_function_variant(const struct profile *profile, uint32_t function)
{
	return profile->duplicate_names.of_function.items[function].variant;
}

static inline const char *profile_binary_name(const struct profile *profile, uint32_t binary)
{
	return profile_string(profile, profile->binaries.items[binary].name);
}

static inline enum binary_kind profile_binary_kind(const struct profile *profile, uint32_t binary)
{
	return profile->binaries.items[binary].kind;
}

/* Its name for tables, in which the binary of [truncated] needs a name too. */
static inline const char *profile_binary_label(const struct profile *profile, uint32_t binary)
{
	return binary == NO_BINARY ? TRUNCATED : profile_binary_name(profile, binary);
}

static inline const struct thread_record *profile_thread_of(const struct profile *profile,
							    uint32_t context)
{
	return &profile->threads.items[profile->contexts.items[context].thread];
}

/* What tables call a thread and a process. Never "", although a task's own name can be. */
const char *profile_thread_name(const struct profile *profile, uint32_t thread);
const char *profile_process_name(const struct profile *profile, uint32_t process);

static inline const struct call_node *profile_node(const struct profile *profile, uint32_t stack)
{
	return &profile->tree.nodes.items[profile->tree.leaves.items[stack].node];
}

/* These three return NULL past the last one, so for NO_ID too. */
static inline struct measure *profile_measure(const struct profile *profile, uint32_t id)
{
	return id < profile->measures.count ? &profile->measures.items[id] : NULL;
}

static inline const struct track *profile_track(const struct profile *profile, uint32_t id)
{
	return id < profile->tracks.count ? &profile->tracks.items[id] : NULL;
}

static inline const struct mark_record *profile_mark(const struct profile *profile, uint32_t id)
{
	return id < profile->marks.count ? &profile->marks.items[id] : NULL;
}

static inline struct interval profile_whole_run(const struct profile *profile)
{
	return (struct interval){ 0, profile->end_time };
}

/* The latest value of a fact, by one of the keys of facts.h, or "". */
const char *profile_fact(const struct profile *profile, const char *key);

/* The sampler's latest state; "off" if the profile has none. */
struct state_record profile_sampler_state(const struct profile *profile, const char *sampler);

/*
 * The same for an interval: "on" if the sampler was on for any of it, else its state at the end.
 */
struct state_record profile_sampler_state_in(const struct profile *profile, const char *sampler,
					     struct interval interval);

/* How long the measure was being sampled within the interval. */
uint64_t measure_time_on(const struct measure *measure, struct interval interval);

/* The sums of the measure's losses within the interval. */
struct loss_record measure_losses(const struct measure *measure, struct interval interval);

/* A label's value, or "". */
const char *track_label(const struct track *track, const char *key);
