// SPDX-License-Identifier: GPL-2.0
/* An exact count of a trigger over a target. */
#include <linux/slab.h>

#include "trigger.h"

struct counter {
	struct pitop_source source;
	struct pitop_events events;
};

/*
 * A counter never overflows. But perf keeps an event's context only along with a handler, and the
 * context is what tells that a thread has inherited the event.
 */
static void ignore_overflow(struct perf_event *event, struct perf_sample_data *data,
			    struct pt_regs *registers)
{
}

static void read_counter(struct pitop_source *source, struct pitop_reading *reading)
{
	pitop_events_read(&container_of(source, struct counter, source)->events, reading);
}

static void destroy(struct pitop_source *source)
{
	struct counter *self = container_of(source, struct counter, source);

	pitop_events_close(&self->events);
	kfree(self);
}

struct pitop_source *pitop_counter_start(struct pitop_reader *reader,
					 const struct pitop_counter *request)
{
	struct counter *self;
	int error;

	if (!pitop_is_zero(request->reserved))
		return ERR_PTR(-EINVAL);
	self = kzalloc(sizeof(*self), GFP_KERNEL);
	if (!self)
		return ERR_PTR(-ENOMEM);
	self->source.destroy = destroy;
	self->source.read_counter = read_counter;
	self->events.handler = ignore_overflow;
	self->events.unwatched = &self->source.unwatched;
	error = pitop_events_open(&self->events, &request->trigger, &request->target,
				  reader->namespace);
	if (error) {
		kfree(self);
		return ERR_PTR(error);
	}
	return &self->source;
}
