/*
 * What goes to a capture and what comes back, in the same form on every road. capture.h says how
 * to write one.
 */
#pragma once

#include <linux/types.h>

#define CAPTURE_PLAN_BYTES 368
#define CAPTURE_MOST_BYTES (32 << 10) /* of one sample */

/* Which plan it is. The result repeats this. */
struct capture_label {
	__u32 kind;    /* an enum capture_kind; 0: there is no plan */
	__u32 version; /* the runtime's own number for the plan */
	__u64 lineage; /* is kept when a plan is replaced or inherited, and changes at an exec */
};

/* What a runtime wants read in a process at each sample. */
struct capture_plan {
	struct capture_label label;
	__u64 words[CAPTURE_PLAN_BYTES / sizeof(__u64)]; /* the runtime's addresses and offsets */
};

/* What was read. It is the target's memory, so it is untrusted, and never reaches a file. */
struct captured {
	struct capture_label label;
	__u32 size;   /* of what follows: a multiple of 8 */
	__u32 is_cut; /* it ran out of room or of steps, or called capture_cut() */
	__u64 words[];
};
