/* Finds waits exactly, from the scheduler's record of each switch and wake-up. It needs root. */
#pragma once

#include "sampling/samplers/wait/ledger.h"

/* Set `ledger` in a zeroed one. */
struct switch_follower {
	struct wait_ledger *ledger;
	uint64_t start, last_switch;
	uint32_t next_serial;
	bool had_gap;
	task_vector unseen; /* threads that may have blocked before `unseen_since` */
	uint64_t unseen_since;
};

/* Hands the host the sources. */
struct error *switch_follower_start(struct switch_follower *self,
				    const struct measure_description *wait,
				    const struct measure_description *runnable);
/* Finds some more of the threads that were blocked already. Polling does this too. */
void switch_follower_look_around(struct switch_follower *self);

void switch_follower_poll(struct switch_follower *self);

/* A switch, a fork, or the sample of a thread that is leaving its CPU. */
void switch_follower_notice(struct switch_follower *self, const struct event *event);

void switch_follower_free(struct switch_follower *self);
