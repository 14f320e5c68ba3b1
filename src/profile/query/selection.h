/* What every table is computed from: the samples of one measure in one interval, and a filter. */
#pragma once

#include "profile/dimensions/dimension.h"
#include "profile/tally.h"

#define CPU_MEASURE "cpu"
#define WAIT_MEASURE "wait"
#define RUNNABLE_MEASURE "runnable"

struct filter;

struct selection {
	const struct profile *profile;
	uint32_t measure;	  /* NO_ID in a profile that has none yet */
	struct interval interval; /* in coarse time, wider than was asked for */
	bool is_coarse;
	bool has_trends; /* the owner sets it before selection_make(); they take time */
	/* Read these with selection_for_each(). Spans have entries, and other samples a tally. */
	struct tally tally;
	tally_entries entries;
	/* The same summed further, for tables that no pick narrows. `what` is any member's. */
	tally_entries by_thread, by_function;
	const struct filter *narrowed_by; /* or NULL; see selection_narrow() */
	struct amount all;		  /* N: before any filter, and with the [unsampled] time */
	struct measure_totals totals;
	bool is_time, is_span, is_bytes;
	bool is_cpu_time;
	uint32_t decimals;
	bool lacks_times, lacks_counts; /* as in its measure's record */
	bool is_wait;			/* the wait sampler's measure, beside which stands... */
	tally_entries runnable; /* ...the time that threads were ready to run, and did not */
	bool has_runnable;
	enum heap_measure heap;
	char *why_unknown; /* or NULL. `live` has no entries where frees may have been missed */
	uint64_t time_on;  /* how long the measure was sampled in the interval */
};

/* Fills a zeroed selection, or replaces an earlier one. It holds until the profile changes. */
void selection_make(struct selection *selection, struct profile *profile, uint32_t measure,
		    struct interval interval);
/* Does now what the first selection of a long interval would have to do, for every measure. */
void selection_prepare(struct profile *profile);

void selection_free(struct selection *selection);

#define AUTO_SELECTION CLEANUP(selection_free)

/* A file with no times may not even say how long its run was. */
static inline bool selection_lacks_duration(const struct selection *selection)
{
	return selection->lacks_times && selection->interval.to <= 1;
}

/* A selection without samples may still have [unsampled] time. */
static inline bool selection_is_empty(const struct selection *selection)
{
	return !selection->all.samples && !selection->all.weight;
}

struct entry_run {
	const struct selection *selection;
	const tally_entries *stored; /* or NULL, where they are made as they are read */
	const struct tally_entry *first, *end;
	struct tally_run made;
};

/* Entries have trends only if the selection has them. Spans are summed whatever the detail. */
struct entry_run selection_start_run(const struct selection *selection, enum tally_detail detail);
bool selection_next_run(struct entry_run *run);

/* Several entries can have the same context and stack. `break` does not leave these. */
// NOLINTBEGIN(bugprone-macro-parentheses): entry is a declaration
#define entry_run_for_each(entry, start)                                  \
	for (struct entry_run run_ = (start); selection_next_run(&run_);) \
		for (const struct tally_entry *entry = run_.first; entry < run_.end; entry++)
// NOLINTEND(bugprone-macro-parentheses)

#define selection_for_each(entry, selection) \
	entry_run_for_each(entry, selection_start_run(selection, TALLY_SUMS))

/* A weight as a share of N, as cores kept busy, and in the measure's unit. */
struct cell selection_share(const struct selection *selection, uint64_t weight);
struct cell selection_cpu_share(const struct selection *selection, uint64_t weight);
struct cell selection_in_unit(const struct selection *selection, uint64_t weight);

/* What follows such an amount on screen: " ms". Bytes are shown with a unit of their own. */
const char *selection_unit(const struct selection *selection);

/* What screens put above the column load_pct. */
const char *selection_share_title(const struct selection *selection);

/* The three ways to divide the load. A sample belongs to the code that was executing. */
enum axis {
	AXIS_THREAD,
	AXIS_BINARY,
	AXIS_FUNCTION,
	AXIS_COUNT
};

/* "Threads", and so on. */
extern const char *const axis_titles[AXIS_COUNT];

/* Row keys are binary ids, function ids, and for threads the keys of a dimension. */
typedef VECTOR(uint64_t) key_vector;

/* The key's index, or the count if it is not there. */
size_t key_vector_find(const key_vector *keys, uint64_t key);

/* Adds the threads that were in one wait for all the time in which the selection was sampled. */
void selection_find_idle(const struct selection *selection, key_vector *threads);

/* Keeps the samples that belong to one of the picked rows, on each axis that has picks. */
struct filter {
	dimension_id grouping;		     /* of the picked threads */
	dimension_id rows;		     /* of a table of threads */
	const key_vector *picks[AXIS_COUNT]; /* NULL: no limit */
	const key_vector *hidden_threads;    /* left out, picked or not; may be NULL */
	const key_vector *objects;	     /* only the waits for these; NULL: no limit */
	const key_vector *under; /* one of these functions is on the stack; NULL: no limit */
};

static inline bool filter_narrows_threads(const struct filter *filter)
{
	return filter->picks[AXIS_THREAD] || filter->objects ||
	       (filter->hidden_threads && filter->hidden_threads->count);
}

/* Whether it can keep a part of a thread's samples by their contexts. */
static inline bool filter_splits_threads(const struct filter *filter)
{
	return filter->objects || dimension_at(filter->grouping)->splits_threads;
}

static inline bool filter_narrows_code(const struct filter *filter)
{
	return filter->picks[AXIS_BINARY] || filter->picks[AXIS_FUNCTION];
}

/*
 * A view of the selection whose sums by thread keep to the filter's `under`, and those by function
 * to its threads too, so that several tables need only one pass. It holds as long as both do.
 */
struct selection selection_narrow(const struct selection *selection, const struct filter *filter);
void selection_view_free(struct selection *view);

/* A filter, worked out for each context and function that the profile has at the moment. */
struct filter_mask {
	const struct profile *profile;
	const struct call_tree *tree; /* the profile's */
	bool *contexts, *functions;
	bool *stacks;	 /* those under the filter's functions. NULL: all of them */
	bool passes_all; /* then filter_mask_passes() reads nothing else */
};

struct filter_mask filter_mask_make(const struct profile *profile, const struct filter *filter);
void filter_mask_free(struct filter_mask *mask);

/* Both must have been made for the same revision of one profile. */
static inline bool filter_mask_keeps_same_contexts(const struct filter_mask *a,
						   const struct filter_mask *b)
{
	return !memcmp(a->contexts, b->contexts,
		       profile_context_count(a->profile) * sizeof(*a->contexts));
}

#define AUTO_FILTER_MASK CLEANUP(filter_mask_free)

/*
 * Whether picks of functions or binaries leave none of the samples, as those of mere callers do.
 * Waits make that common, since nearly all of them are in the C library.
 */
bool selection_is_emptied_by_code(const struct selection *selection, const struct filter *filter);

#define PICKS_GO_BY_EXECUTING "functions and binaries match where they execute, not as callers"

/* Whether the entry counts towards totals: its thread and its stack pass, whatever it executes. */
static inline bool filter_mask_counts(const struct filter_mask *mask,
				      const struct tally_entry *entry)
{
	return mask->contexts[entry->what.context] &&
	       (!mask->stacks || mask->stacks[entry->what.stack]);
}

static inline bool filter_mask_passes(const struct filter_mask *mask, struct sample_key sample)
{
	if (mask->passes_all)
		return true;
	uint32_t function = call_tree_function(mask->tree, mask->tree->nodes.items[sample.stack]);

	return mask->contexts[sample.context] && mask->functions[function] &&
	       (!mask->stacks || mask->stacks[sample.stack]);
}
