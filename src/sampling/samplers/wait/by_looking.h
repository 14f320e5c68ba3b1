/* Finds waits by sampling: it looks at each thread's state in /proc, which needs no rights. */
#pragma once

#include "sampling/samplers/wait/ledger.h"

/* Set `ledger` in a zeroed one. */
struct state_looker {
	struct wait_ledger *ledger;
	uint64_t start, next_listing;
	uint64_t planned_gap; /* between the last look and the next */
	unsigned short seed[3];
};

struct error *state_looker_start(struct state_looker *self, const struct measure_description *wait,
				 const struct measure_description *runnable);
void state_looker_poll(struct state_looker *self);

/* A thread that has just been forked, or has run exec. */
void state_looker_add(struct state_looker *self, struct task_id id, uint64_t time);
