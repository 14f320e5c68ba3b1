/*
 * Catalogs of one processor's events, in OProfile's format: those built into the program, and a
 * user's `events` and `unit_masks` files. A catalog owns its strings, which are safe to show.
 */
#pragma once

#include "base/error.h"
#include "base/intern.h"

#define CATALOG_ANY_COUNTER UINT64_MAX

struct catalog_mask {
	const char *name; /* NULL if it has only a number */
	const char *description;
	uint64_t value;
	uint64_t extra_bits; /* edge, invert and threshold, where x86 has them */
	bool precise;
};

/* The unit masks that an event can take. */
struct catalog_mask_set {
	enum catalog_mask_type {
		MASKS_MANDATORY,
		MASKS_EXCLUSIVE, /* one of them */
		MASKS_BITMASK,	 /* any of them together */
	} type;
	const char *initial; /* the default: a mask's name, or a number */
	VECTOR(struct catalog_mask) masks;
};

struct catalog_event {
	uint64_t code;
	const char *name;
	const char *alias;	  /* or NULL, as are the next three */
	const char *old_spelling; /* accepted, but not shown */
	const char *equivalent;	  /* the Linux event that counts the same */
	const char *partly;	  /* what the equivalent counts, if it is not all: "loads" */
	const char *description;
	uint64_t counters; /* a bit for each counter that can count it */
	uint64_t minimum;  /* the smallest sampling period, or 0 */
	uint32_t mask_set; /* NO_ID if it has none */
	bool needs_more;   /* its code alone does not program it: AMD's IBS, or unknown masks */
};

struct catalog {
	const char *name;
	const char *processors; /* patterns for processor_find(), or NULL if it names none */
	VECTOR(struct catalog_event) events;
	VECTOR(struct catalog_mask_set) mask_sets;
	struct intern_pool texts;
};

struct builtin_catalog {
	const char *name;
	const char *text;
};

#define BUILTIN_CATALOG_COUNT 5
extern const struct builtin_catalog builtin_catalogs[BUILTIN_CATALOG_COUNT];

/* The built-in catalog with this name in any letter case, or NULL. */
const struct builtin_catalog *catalog_find_builtin(const char *name);

/* The first event with this name or alias, in any letter case, or this number; or NULL. */
const struct catalog_event *catalog_find(const struct catalog *catalog, const char *word);

/* The catalog's own number for its Nth general counter, N from 1; or -1 if it has fewer. */
int catalog_general_counter(const struct catalog *catalog, unsigned int n);

/* The counters of an event as "0,1", or NULL for any. The caller frees it. */
char *catalog_counter_list(const struct catalog_event *event);

/* The names or values of the masks, or NULL if there are none. The caller frees it. */
char *catalog_mask_list(const struct catalog_mask_set *set);

/* What the words, between colons, choose of an event's masks; with "", its default. */
struct error *catalog_choose_masks(const struct catalog *catalog, const struct catalog_event *event,
				   const char *words, struct catalog_mask *chosen);

void catalog_free(struct catalog *catalog);

#define AUTO_CATALOG CLEANUP(catalog_free)
