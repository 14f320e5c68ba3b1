/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One perf event over a whole target. For the system there is a counter on each CPU, made anew
 * when the CPU comes back online. For processes there is one on each thread, which perf hands down
 * to new threads and children: so no process number is ever compared, and none can be mistaken.
 */
#ifndef PITOP_TRIGGER_H
#define PITOP_TRIGGER_H

#include <linux/mutex.h>
#include <linux/perf_event.h>

#include "source.h"

struct pitop_events {
	/* The owner sets these. The handler's context is this structure. */
	struct perf_event_attr attributes; /* what the trigger does not say, such as the period */
	perf_overflow_handler_t handler;
	atomic64_t *unwatched;

	struct mutex lock; /* of the members and what was retired */
	struct list_head members;
	struct pitop_reading retired; /* what CPUs counted before they went offline */
	struct list_head link;	      /* among those that follow the CPUs */
};

int pitop_triggers_init(void);
void pitop_triggers_exit(void);

/* Close the events only if this succeeds. The handler may run before it returns. */
int pitop_events_open(struct pitop_events *events, const struct pitop_trigger *trigger,
		      const struct pitop_target *target, struct pid_namespace *namespace);

/* When it returns, the handler is not running and will not run. */
void pitop_events_close(struct pitop_events *events);

void pitop_events_read(struct pitop_events *events, struct pitop_reading *reading);

#endif
