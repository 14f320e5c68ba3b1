/* Finds single waits, and sums all waits by key. */
#pragma once

#include "profile/waits/survey.h"

/* The ways to group waits. Each has a view. */
enum wait_axis {
	WAIT_AXIS_OBJECT,
	WAIT_AXIS_WAKER,
	WAIT_AXIS_WAITER,
	WAIT_AXIS_COUNT,
};

/* A waiter is a system call in a function, with this many of its callers. */
#define WAITER_CALLERS 2

/* The caller of a node, or the next one with a symbol if that is near. The root's is the root. */
struct call_node waiter_caller(const struct profile *profile, struct call_node node);

/* The waits that overlap an interval and pass a filter. */
struct wait_query {
	const struct wait_survey *survey;
	struct interval interval;
	const struct filter *filter;
	const key_vector *picks[WAIT_AXIS_COUNT]; /* rows of those views; NULL or empty: no limit */
	bool is_by_class; /* rows go by their class first, and then by size */
};

/* The row that a key belongs to, which is the same as long as the profile lives. */
uint64_t wait_row_key(const struct wait_survey *survey, uint32_t key, enum wait_axis axis);

/*
 * By key: whether it passes the filter, and the picks but those of one axis. The caller frees it.
 */
bool *wait_query_mask(const struct wait_query *query, enum wait_axis except);

/* By key, of all blocked time in the interval. The caller frees it. */
struct wait_amount *waits_sum(const struct wait_survey *survey, struct interval interval);

/* Of the waits that pass, those that are known only in sum. */
struct wait_amount waits_summed(const struct wait_query *query);

/* Waits too brief to matter come after all classes. */
#define WAIT_TIER_BRIEF WAIT_CLASS_COUNT

static inline unsigned int wait_tier(const struct wait_survey *survey, struct wait wait)
{
	return interval_length(wait.span) < BRIEF_WAIT ? WAIT_TIER_BRIEF :
							 wait_place(survey, wait.key)->class;
}

/*
 * The first so many single waits, longest first. They are whole, however much is in the interval.
 */
wait_vector waits_longest(const struct wait_query *query, size_t most);

/* Each of these looks at some threads, and returns false if they have no such wait. */

/* The one that matters most in the interval, as waits_longest() orders them by class. */
bool waits_foremost(const struct wait_survey *survey, const id_vector *threads,
		    struct interval interval, struct wait *found);

/* The wait, or runnable time, that fills most of the interval. */
bool waits_at(const struct wait_survey *survey, const id_vector *threads, struct interval interval,
	      struct wait *found);

/*
 * The first that starts at or after the time, or the last that starts before it, and is at least
 * as long as `least` says for its key.
 */
bool waits_next(const struct wait_survey *survey, const id_vector *threads, uint64_t time,
		bool backwards, const uint64_t *least, struct wait *found);

/* Offers the search the thread's waits or runnable times, the open one too. */
void waits_search(const struct wait_survey *survey, uint32_t thread, enum off_cpu_state state,
		  struct wait_search *search);
