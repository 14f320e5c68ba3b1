/* The inside of a profile. Only src/profile and tests may include this; others use profile.h. */
#pragma once

#include "base/intern.h"
#include "profile/duplicate_names.h"
#include "profile/frame_views.h"
#include "profile/heap/live_blocks.h"
#include "profile/heap/variance.h"
#include "profile/profile.h"
#include "profile/schema.h"
#include "profile/span_index.h"
#include "profile/stack_index.h"
#include "profile/waits/log.h"

struct measure {
	struct measure_record record;
	struct sample_log log;
	struct span_index index;       /* where the samples are spans */
	enum off_cpu_state state;      /* in which a thread spends such a span */
	struct measure_totals totals;  /* of the whole run, without the spans that are still open */
	VECTOR(struct interval) spans; /* when it was sampled; one still open ends at LONGEST_RUN */
	VECTOR(struct loss_record) losses;
	struct live_blocks live;       /* of the measure `live`, in the place of samples */
	struct heap_variance variance; /* of the heap's measures */
};

/* Exchanges two values of one type. */
#define SWAP(a, b)                      \
	do {                            \
		typeof(a) first_ = (a); \
		(a) = (b);              \
		(b) = first_;           \
	} while (0)

/* A frame's latest name and inlining. frames.h reads these. */
struct frame_name {
	uint32_t function, file, line;
	uint32_t inlined;
	uint32_t first_stack; /* no earlier stack has the frame */
};

/* A context_record in a third of the room. A large machine has one for each thread and CPU. */
struct context {
	uint32_t thread;
	/* Signed, for CPU_NOT_RECORDED. With `has_more` it is a place in `full_contexts`. */
	int32_t cpu : 31;
	uint32_t has_more : 1;
};

typedef VECTOR(uint64_t) node_totals;

/* With and without inlined calls, and with and without dispatch. */
#define TREE_VIEWS 4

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
	stack_vector stacks;
	VECTOR(struct process_record) processes;
	VECTOR(struct thread_record) threads;
	VECTOR(struct context) contexts;
	VECTOR(struct context_record) full_contexts;
	VECTOR(struct object_record) objects;
	VECTOR(struct waker_record) wakers;
	VECTOR(struct measure) measures;
	struct wait_log waits;
	bool has_spans; /* some measure is of them */
	VECTOR(struct state_record) states;
	VECTOR(struct track) tracks;
	mark_vector marks;
	struct call_tree tree;
	struct call_tree spare_trees[TREE_VIEWS]; /* for other views; they may lack stacks */
	struct mask_cache *masks;		  /* queries change it, so it is apart */
	node_totals *lent_totals;		  /* likewise; call_graph.c leaves them zeroed */
	bool counts_unsampled;			  /* it defines the function [unsampled] */
	bool can_hide_frames;			  /* some stack is of dispatch, or allocates */
	struct frame_view view, wanted_view;
	struct id_counts counts;

	uint32_t heap_measures[HEAP_MEASURE_COUNT]; /* the latest of each kind, plus 1 */
	uint64_t last_block;
	VECTOR(struct heap_gap_record) heap_gaps;
	VECTOR(uint8_t) allocator_roles; /* by function, once there is a stack that allocates */

	/* Coarsening adds and renumbers stacks and contexts. These map a batch's ids to ours. */
	bool is_renumbered;   /* until then the ids are the same, which saves reading these */
	bool is_coarsening;   /* a draft is being made, or is not in place yet */
	id_vector own_stacks; /* of those that have not been forgotten */
	VECTOR(uint16_t) stack_depths; /* of the same */
	uint64_t forgotten_stacks;
	struct map64 stack_index; /* for batches and drafts alone */
	size_t indexed_stacks;	  /* it has all before this one, and those that drafts have added */
	size_t loose_stacks;	  /* were forgotten or added since the last sweep */
	id_vector own_contexts;
	struct map64 coarse_contexts; /* by thread, object and system call; for drafts alone */
	uint64_t coarse_until;
	size_t history_budget;			    /* in bytes; 0 for none */
	size_t samples_size_left, points_size_left; /* by the last coarsening */
	struct drafter *drafter;		    /* of that, or NULL */
	int drafter_failure;			    /* the errno, if the last one could not start */
};

/* For a profile that is part of something else. Others come from profile_new(). */
void profile_init(struct profile *profile);
void profile_free(struct profile *profile);

#define AUTO_PROFILE CLEANUP(profile_free)

/* The profile's id for a stack that a batch refers to. */
static inline uint32_t profile_own_stack(const struct profile *profile, uint32_t stack)
{
	return stack == EMPTY_STACK || !profile->is_renumbered ?
		       stack :
		       profile->own_stacks.items[stack - profile->forgotten_stacks - 1];
}

static inline struct sample_key profile_own_key(const struct profile *profile, uint32_t context,
						uint32_t stack)
{
	return (struct sample_key){ profile->is_renumbered ? profile->own_contexts.items[context] :
							     context,
				    profile_own_stack(profile, stack) };
}

void profile_add_context(struct profile *profile, struct context_record record);

/* Whether that entry of its log is one span, and not a sample or a sum of coarse time. */
static inline bool measure_is_span_at(const struct measure *measure, size_t position)
{
	return measure->record.is_span && position >= measure->log.coarse.amounts.count;
}

/* Adds to the measure's log. What reaches back into coarse time is moved or cut. */
void measure_add_sample(struct measure *measure, uint64_t time, struct sample_key what,
			uint64_t weight);

/* In heap/heap.c. These check and take a batch's blocks, frees and gaps, after its measures. */
struct error *heap_check(const struct profile *profile, const struct batch *batch);
void heap_apply(struct profile *profile, const struct batch *batch);

/* In waits/apply.c. The same for a sum of short spans within the period. */
void measure_add_sum(struct measure *measure, struct interval period, struct sample_key what,
		     struct amount amount);

/* In waits/apply.c. Takes a span of a batch, with the record that says more of it, or NULL. */
void waits_apply(struct profile *profile, const struct sample_record *sample,
		 struct sample_key what, const struct wait_record *record);

/* In query/filter_mask.c. The second takes NULL too. */
struct mask_cache *mask_cache_new(void);
void mask_cache_delete(struct mask_cache *cache);

/* In frame_views.c. */
void frame_views_drop_spares(struct profile *profile);

/* In tree_growth.c. Works out the nodes of the next stacks. Returns whether every stack has one. */
bool tree_growth_advance(struct profile *profile, size_t most_stacks);

/* In frames.c. The node of an allocation's stack, without the allocator's own functions. */
struct call_node frames_node_outside_allocator(const struct profile *profile,
					       struct call_node node);

/* In frames.c. Takes a batch's frames, names and stacks, and extends the call tree. */
void frames_apply(struct profile *profile, const struct batch *batch);
