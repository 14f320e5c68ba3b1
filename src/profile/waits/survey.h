/*
 * What a profile's keys of waits mean: in which of the program's functions they are, and whether
 * they hold a thread up or are only its idling. Every query of waits starts from a survey.
 */
#pragma once

#include "profile/query/selection.h"
#include "profile/waits/log.h"

/* Screens put waits in this order. No table's numbers depend on it. */
enum wait_class {
	WAIT_HELD, /* for a lock or a file, or for anything deep within a piece of work */
	/* For a socket, a pipe or a child, which can be work that is late or none to do. */
	WAIT_INPUT,
	WAIT_IDLE, /* a sleep, or where an event loop or a pool gets its work */
	WAIT_CLASS_COUNT,
};

/* The functions from the root of a stack. They are the same wherever inside them it was. */
struct function_path {
	uint64_t hash;
	uint16_t depth;
};

static inline uint64_t path_hash_extended(uint64_t hash, uint32_t function)
{
	return ((hash ^ hash >> 31) + 1) * MAP64_MULTIPLIER + function;
}

struct wait_place {
	struct wait_key key;
	uint32_t thread, object;
	/* The innermost that are outside the C library and the runtime, if any are; or NO_ID. */
	uint32_t function, waker_function;
	struct call_node node;	   /* the function's */
	struct function_path path; /* to that node */
	enum wait_class class;
	bool is_own;	   /* the function is the program's, or a package's */
	bool is_for_mutex; /* so its waker has released the object */
};

/* A single wait, or a time that a thread was runnable. */
struct wait {
	struct interval span;
	uint32_t key;
	enum off_cpu_state state;
	bool is_open; /* it goes on, so it ends with the run */
};

typedef VECTOR(struct wait) wait_vector;

struct surveyed_thread {
	struct wait_amount blocked[WAIT_CLASS_COUNT]; /* in the whole run */
	struct wait open;			      /* if its `is_open` says so */
	struct interval life;
};

struct wait_survey {
	const struct profile *profile;
	const struct wait_log *log;
	uint64_t revision;
	VECTOR(struct wait_place) places; /* by key: the log's, and then one for each open wait */
	time_vector unusual;		  /* by key: the length from which a wait stands out */
	VECTOR(struct surveyed_thread) threads;
	VECTOR(struct interval) sampled; /* when waits were */
	uint64_t look_period; /* if they were found by looks, and so are not exact; or 0 */
};

/* Fills a zeroed survey, or renews one if the selection's profile has changed. */
void wait_survey_update(struct wait_survey *survey, const struct selection *selection);
void wait_survey_free(struct wait_survey *survey);

#define AUTO_WAIT_SURVEY CLEANUP(wait_survey_free)

static inline const struct wait_place *wait_place(const struct wait_survey *survey, uint32_t key)
{
	return &survey->places.items[key];
}

/* A thread without waits has empty tracks. */
const struct thread_waits *wait_survey_tracks(const struct wait_survey *survey, uint32_t thread);

/* For how much of the interval waits were sampled. */
uint64_t wait_survey_time_on(const struct wait_survey *survey, struct interval interval);

/* Whether it is blocked nearly all its life, and never held up for long. */
bool wait_survey_only_idles(const struct wait_survey *survey, uint32_t thread);
