/*
 * The coarser parts of a profile, which are made beside it and then take the place of its own.
 * Making them only reads the profile, and nothing of it that a query or a key can change: neither
 * its checkpoints nor its marks. So it can be queried all the while, by another thread, but it must
 * take no batch and keep its call tree.
 */
#pragma once

#include "profile/profile.h"
#include "profile/sample_log.h"
#include "profile/stack_index.h"

/* In bytes: the room that the draft should fit well within. With 0 that part stays as it is. */
struct draft_plan {
	size_t samples, points;
	size_t stacks; /* for coarse time, if with `samples` those not in use are to be swept */
};

struct draft {
	struct draft_plan plan;
	struct profile *old; /* a shallow copy, which owns nothing */
	/*
	 * The new parts, and after draft_exchange() those that they replaced. Its `full_contexts`
	 * are all those that are added.
	 */
	struct profile *parts;
	struct map64 *coarse_contexts, *stack_index; /* the profile's */
	/*
	 * The stacks are too many to copy each time. So these are the profile's own, and those that
	 * the draft adds lie in their spare capacity, where no query looks. So do their nodes.
	 */
	stack_vector stacks;
	uint64_t cut; /* the time before it is summed; it is the border of a slice */
};

/* These two are for the profile's own thread. The others can run on any. */
void draft_init(struct draft *draft, struct profile *profile, struct draft_plan plan);
void draft_exchange(struct draft *draft, struct profile *profile);

void draft_make(struct draft *draft);
void draft_free(struct draft *draft);
