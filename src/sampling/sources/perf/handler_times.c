#include "sampling/sources/perf/handler_times.h"

#include "base/text.h"

/* About 8,000 interrupts on each CPU. */
#define RING_SIZE (1 << 20)

/*
 * Of the processor's own vectors, those that are frequent and do work. Each tracepoint makes
 * exiting slower, and the kernel does not let the return from an irq_work be sampled.
 */
static const struct traced_handler {
	const char *tracepoints; /* their names, up to "_entry" and "_exit" */
	const char *field;
	enum handler_kind kind;
} traced_handlers[] = {
	{ "irq:irq_handler", "irq", HANDLER_DEVICE },
	{ "irq:softirq", "vec", HANDLER_SOFTIRQ },
	{ "irq_vectors:local_timer", "vector", HANDLER_TIMER },
	{ "irq_vectors:call_function", "vector", HANDLER_FUNCTION_CALL },
	{ "irq_vectors:call_function_single", "vector", HANDLER_FUNCTION_CALL },
};

static void on_hit(struct trace_listener *listener, const struct trace_hit *hit)
{
	struct handler_times *times = container_of(listener, struct handler_times, listener);
	uint32_t handler = handler_id(hit->tag >> 1, hit->field);
	bool returns = hit->tag & 1;

	vector_extend(&times->cpus, hit->cpu + 1, 0);
	struct cpu_nesting *cpu = &times->cpus.items[hit->cpu];

	if (cpu->depth && hit->time > cpu->since)
		cpu->own_times[cpu->depth - 1] += hit->time - cpu->since;
	cpu->since = MAX(cpu->since, hit->time);
	if (returns) {
		if (cpu->depth && cpu->handlers[cpu->depth - 1] == handler)
			handler_sums_add(&times->sums, handler, hit->cpu,
					 cpu->own_times[--cpu->depth]);
		else
			cpu->depth = 0;
		return;
	}
	/* A softirq interrupts no handler, so any that is still open has lost its return. */
	if (cpu->depth == DEEPEST_NESTING || hit->tag >> 1 == HANDLER_SOFTIRQ)
		cpu->depth = 0;
	cpu->handlers[cpu->depth] = handler;
	cpu->own_times[cpu->depth++] = 0;
}

static void on_gap(struct trace_listener *listener)
{
	struct handler_times *times = container_of(listener, struct handler_times, listener);

	times->sums.had_gap = true;
	vector_for_each(cpu, &times->cpus)
		cpu->depth = 0;
}

void handler_times_init(struct handler_times *times)
{
	*times = (struct handler_times){ { on_hit, on_gap } };
}

/* The return first: an entry without its return would stay open, and take others' time. */
static struct error *trace_handler(struct trace_stream *stream, const struct traced_handler *traced)
{
	for (int returns = 1; returns >= 0; returns--) {
		AUTO_FREE char *name =
			text_format("%s_%s", traced->tracepoints, returns ? "exit" : "entry");

		TRY(trace_stream_add(stream,
				     &(struct traced_point){ name, traced->field,
							     HANDLER_TAG(traced->kind, returns) }));
	}
	return NULL;
}

/* Adds to the stream each pair of tracepoints that this kernel has. It is an error if none. */
static struct error *trace_handlers(struct trace_stream *stream)
{
	struct error *refusal = NULL;

	array_for_each(traced, traced_handlers)
		refusal = error_first(refusal, trace_handler(stream, traced));
	if (!stream->members.count)
		return refusal;
	error_free(refusal);
	return NULL;
}

struct handler_sums handler_times_take(struct handler_times *times)
{
	struct handler_sums sums = times->sums;

	times->sums = (struct handler_sums){ 0 };
	return sums;
}

void handler_times_free(struct handler_times *times)
{
	vector_free(&times->cpus);
	handler_sums_free(&times->sums);
}

struct traced_meter {
	struct handler_meter meter;
	struct handler_times times;
	struct trace_stream stream;
};

static struct handler_sums take_sums(struct handler_meter *meter)
{
	struct traced_meter *self = container_of(meter, struct traced_meter, meter);

	trace_stream_lock(&self->stream);
	struct handler_sums sums = handler_times_take(&self->times);

	trace_stream_unlock(&self->stream);
	return sums;
}

static void free_meter(struct handler_meter *meter)
{
	struct traced_meter *self = container_of(meter, struct traced_meter, meter);

	trace_stream_close(&self->stream);
	handler_times_free(&self->times);
	free(self);
}

struct error *traced_handlers_open(const char *root, struct handler_meter **meter)
{
	static const struct target system = { TARGET_SYSTEM };
	struct traced_meter *self = memory_new(struct traced_meter);

	self->meter = (struct handler_meter){ &self->stream.source, "tracepoints", take_sums,
					      free_meter };
	handler_times_init(&self->times);
	struct error *error =
		trace_stream_init(&self->stream, root, &system, RING_SIZE, &self->times.listener);

	if (!error)
		error = trace_handlers(&self->stream);
	if (error)
		free_meter(&self->meter);
	else
		*meter = &self->meter;
	return error;
}
