/*
 * A run in memory: everything that its batches have delivered. One thread owns a profile. All
 * its strings are safe to show, and stay where they are until the profile is deleted. Pointers to
 * records hold until the next batch. The sums of its samples come from query/selection.h.
 */
#pragma once

#include "base/error.h"
#include "profile/call_tree.h"
#include "profile/coarse_time.h"
#include "profile/records.h"

/* The name of the function TRUNCATED_FUNCTION, and in tables of its binary. */
#define TRUNCATED "[truncated]"

struct profile;

/* The samples of one kind, such as CPU time. */
struct measure;

/* How much of a measure's weight was seen, and how well. */
struct measure_totals {
	uint64_t sampled, unsampled;
	struct amount truncated; /* the samples whose stack is not whole */
};

/* A stack_record, in half of the room. */
struct stack {
	uint32_t parent;
	uint32_t frame : 30;
	uint32_t is_dispatch : 1;
	uint32_t allocates : 1;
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

struct profile *profile_new(void);
void profile_delete(struct profile *profile);

/*
 * Adds the batch. One with a value out of range is refused whole. Any batch may renumber the stacks
 * and change the call tree, so selections must be made again after it. It waits for a
 * coarsening that is under way.
 */
struct error *profile_apply(struct profile *profile, const struct batch *batch);

/*
 * From the next batch on, the profile keeps itself within so many bytes by making its old time
 * coarser (history/history.h). A new profile has no limit.
 */
void profile_limit_history(struct profile *profile, size_t budget);

/*
 * A thread of its own does that, while the profile can be queried as it was. This returns whether
 * it is still at work. If it has ended, its result is put in place, which counts as a batch.
 */
bool profile_poll_coarsening(struct profile *profile);

/* Why the profile cannot keep within that budget, or NULL. The caller frees it. */
struct error *profile_check_history(const struct profile *profile);

void profile_add_mark(struct profile *profile, uint64_t time);

/* Changes whenever the profile's tables may. It is 0 before the first batch. */
uint64_t profile_revision(const struct profile *profile);

/* When the run started, in nanoseconds since 1970, or 0 if that is not known. */
uint64_t profile_started(const struct profile *profile);

uint64_t profile_end_time(const struct profile *profile);

static inline struct interval profile_whole_run(const struct profile *profile)
{
	return (struct interval){ 0, profile_end_time(profile) };
}

/* Whether the run has ended, and all of it is here. */
bool profile_is_finished(const struct profile *profile);

/* The text of a string id, as records have them. */
const char *profile_string(const struct profile *profile, uint32_t string);

/* Several strings can have one text. A text's id is unique, so it can serve as a key. */
uint32_t profile_text_id(const struct profile *profile, uint32_t string);
uint32_t profile_find_text(const struct profile *profile, const char *text); /* or NO_ID */
const char *profile_text(const struct profile *profile, uint32_t text_id);

/* The records of records.h, by an id below the count of their kind. */
const struct binary_record *profile_binary(const struct profile *profile, uint32_t id);
const struct function_record *profile_function(const struct profile *profile, uint32_t id);
const struct frame_record *profile_frame(const struct profile *profile, uint32_t id);
const struct stack *profile_stack(const struct profile *profile, uint32_t id);
const struct process_record *profile_process(const struct profile *profile, uint32_t id);
const struct thread_record *profile_thread(const struct profile *profile, uint32_t id);
struct context_record profile_context(const struct profile *profile, uint32_t id);
const struct object_record *profile_object(const struct profile *profile, uint32_t id);
const struct waker_record *profile_waker(const struct profile *profile, uint32_t id);

uint32_t profile_object_count(const struct profile *profile);
uint32_t profile_binary_count(const struct profile *profile);
uint32_t profile_function_count(const struct profile *profile);
uint32_t profile_frame_count(const struct profile *profile);
uint32_t profile_process_count(const struct profile *profile);
uint32_t profile_thread_count(const struct profile *profile);
uint32_t profile_context_count(const struct profile *profile);
uint32_t profile_track_count(const struct profile *profile);

/* These four return NULL past the last one, so for NO_ID too. */
struct measure *profile_measure(const struct profile *profile, uint32_t id);
const struct track *profile_track(const struct profile *profile, uint32_t id);
const struct mark_record *profile_mark(const struct profile *profile, uint32_t id);
const struct state_record *profile_state(const struct profile *profile, uint32_t id);

// NOLINTBEGIN(bugprone-macro-parentheses): track is a declaration
#define profile_for_each_track(track, profile)                                                   \
	for (const struct track *track = profile_track(profile, 0),                              \
				*end_of_##track = track ? track + profile_track_count(profile) : \
							  NULL;                                  \
	     track != end_of_##track; track++)
// NOLINTEND(bugprone-macro-parentheses)

uint32_t profile_track_id(const struct profile *profile, const struct track *track);

/* The call tree of the view that is shown, and a stack's node in it. */
const struct call_tree *profile_tree(const struct profile *profile);
struct call_node profile_node(const struct profile *profile, uint32_t stack);

/* Whether the stack stands for time that no sample saw. Its records are not samples. */
bool profile_stack_is_unsampled(const struct profile *profile, uint32_t stack);

const char *profile_function_name(const struct profile *profile, uint32_t function);

/*
 * What tells it from others of its name in its binary: "util.c", "0x1a40", "cart.py:12"; or NULL.
 */
const char *profile_function_variant(const struct profile *profile, uint32_t function);

/* The function that stands for the inlined copies of one that has code of its own, or NO_ID. */
uint32_t profile_inlined_copies(const struct profile *profile, uint32_t function);

bool profile_has_inlined_calls(const struct profile *profile);

/* See frame_views.h. */
bool profile_inlines_are_folded(const struct profile *profile);

static inline uint32_t profile_function_binary(const struct profile *profile, uint32_t function)
{
	return profile_function(profile, function)->binary;
}

static inline bool profile_function_is_inlined(const struct profile *profile, uint32_t function)
{
	return profile_function(profile, function)->naming == FUNCTION_INLINED;
}

static inline bool profile_function_is_unsampled(const struct profile *profile, uint32_t function)
{
	return profile_function(profile, function)->naming == FUNCTION_UNSAMPLED;
}

/* False for [truncated] and [unsampled], which have no address and no source. */
static inline bool profile_function_is_code(const struct profile *profile, uint32_t function)
{
	return function != TRUNCATED_FUNCTION && !profile_function_is_unsampled(profile, function);
}

static inline const char *profile_binary_name(const struct profile *profile, uint32_t binary)
{
	return profile_string(profile, profile_binary(profile, binary)->name);
}

static inline enum binary_kind profile_binary_kind(const struct profile *profile, uint32_t binary)
{
	return profile_binary(profile, binary)->kind;
}

static inline enum language profile_function_language(const struct profile *profile,
						      uint32_t function)
{
	return profile_binary(profile, profile_function_binary(profile, function))->language;
}

static inline bool profile_function_is_native(const struct profile *profile, uint32_t function)
{
	return profile_function_language(profile, function) == LANGUAGE_NATIVE;
}

/* Whether any of its functions is not native. */
bool profile_has_languages(const struct profile *profile);

/* Its name for tables, in which the binary of [truncated] needs a name too. */
static inline const char *profile_binary_label(const struct profile *profile, uint32_t binary)
{
	return binary == NO_BINARY ? TRUNCATED : profile_binary_name(profile, binary);
}

const struct thread_record *profile_thread_of(const struct profile *profile, uint32_t context);

/* What tables call a thread and a process. Never "", although a task's own name can be. */
const char *profile_thread_name(const struct profile *profile, uint32_t thread);
const char *profile_process_name(const struct profile *profile, uint32_t process);

/* The latest value of a fact, by one of the keys of facts.h, or "". */
const char *profile_fact(const struct profile *profile, const char *key);

/* The sampler's latest state; "off" if the profile has none. */
struct state_record profile_sampler_state(const struct profile *profile, const char *sampler);

/*
 * The same for an interval: "on" if the sampler was on for any of it, else its state at the end.
 */
struct state_record profile_sampler_state_in(const struct profile *profile, const char *sampler,
					     struct interval interval);

const struct measure_record *measure_record(const struct measure *measure);

/* Of the whole run. */
uint64_t measure_sample_count(const struct measure *measure);

/* When its sampling last stopped: past the run while it goes on; TIME_NEVER if it never began. */
uint64_t measure_sampled_until(const struct measure *measure);

/* How long the measure was being sampled within the interval. */
uint64_t measure_time_on(const struct measure *measure, struct interval interval);

/* The sums of the measure's losses within the interval. */
struct loss_record measure_losses(const struct measure *measure, struct interval interval);

/* A label's value, or "". */
const char *track_label(const struct track *track, const char *key);

/* It is another tool's file, other than perf.data. Those do not say which stacks reach a root. */
static inline bool profile_is_foreign(const struct profile *profile)
{
	return *profile_fact(profile, FACT_FOREIGN);
}
