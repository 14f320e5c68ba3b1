/* What a track is a series of: the words that samplers, which write tracks, share with profiles. */
#pragma once

#include "base/common.h"

/* These numbers are stored in recordings. */
enum series_kind {
	SERIES_LEVEL,  /* a reading at a moment, which holds until the next: memory in use */
	SERIES_AMOUNT, /* how much happened in the span that ends at the point: interrupts */
	SERIES_EVENT,  /* something happened at a moment: a key was pressed */
	SERIES_KIND_COUNT,
};

/* A level's value from when there is no reading any more, as when its process has ended. */
#define LEVEL_ENDED INT64_MIN

#define SERIES_MAX_LABELS 8

struct series_label {
	const char *key;
	const char *value;
};

/* Equal descriptions are the same series. Labels end at the first without a key. */
struct series_description {
	const char *name; /* what is measured: "rss" */
	const char *unit; /* "kB" */
	enum series_kind kind;
	struct series_label labels[SERIES_MAX_LABELS]; /* of what: pid=12, process=make */
};
