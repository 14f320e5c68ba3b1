/* The operations of a sampler's host that concern spans. */
#include "collect/collector_state.h"
#include "collect/hosted_sampler.h"
#include "symbols/names/mangling/demangle.h"

/* In one file. A server has a new socket for each connection, and a build ever new children. */
#define MOST_OBJECTS 50000
#define MOST_WAIT_CONTEXTS 200000
#define MOST_WAKERS 200000
/* What a sum carries over a longer pause is too little to matter. */
#define LONGEST_SPREAD (4 * NS_PER_SECOND)

static struct collector *collector_of(struct sampler_host *host)
{
	return container_of(host, struct hosted_sampler, host)->collector;
}

uint32_t hosted_context(struct sampler_host *host, struct task_id id, uint32_t cpu)
{
	struct collector *collector = collector_of(host);
	struct thread *thread = tasks_thread(&collector->tasks, id.pid, id.tid);

	if (thread->ended != TIME_NEVER)
		return NO_ID;
	/* A look at it may come next, which needs its plan. */
	runtimes_examine(&collector->stacks.runtimes, &thread->process->for_runtimes);
	return tasks_context(&collector->tasks, thread, cpu);
}

/*
 * A kernel thread's stack starts inside the BPF program, and a waker's then says only how it woke.
 */
static struct sample_event without_tracing(struct kernel_names *names, struct sample_event sample)
{
	while (sample.user == USER_NONE && sample.kernel_frame_count > 1) {
		enum kernel_role role = kernel_names_function(names, *sample.kernel_frames).role;

		if (role != KERNEL_ROLE_TRACING && role != KERNEL_ROLE_WAKING)
			break;
		sample.kernel_frames++;
		sample.kernel_frame_count--;
	}
	return sample;
}

static void unwind_in(struct collector *collector, struct process *process,
		      const struct event *event, id_vector *stack)
{
	struct sample_event sample = without_tracing(&collector->stacks.kernel, event->sample);
	const id_vector *frames = stacks_frames(&collector->stacks, process, event, &sample);

	stack->count = 0;
	vector_append(stack, frames->items, frames->count);
}

bool hosted_unwind(struct sampler_host *host, const struct event *sample, id_vector *stack)
{
	struct collector *collector = collector_of(host);

	unwind_in(collector, tasks_thread(&collector->tasks, sample->pid, sample->tid)->process,
		  sample, stack);
	return sample->sample.user != USER_NONE && collector->stacks.unwound.complete;
}

uint64_t hosted_unwind_outsider(struct sampler_host *host, const struct event *sample,
				id_vector *stack)
{
	struct collector *collector = collector_of(host);
	struct outsider *outsider =
		outsiders_find(&collector->outsiders, &collector->tasks.binaries, sample);

	stack->count = 0;
	if (!outsider)
		return 0;
	unwind_in(collector, &outsider->process, sample, stack);
	return outsider->program;
}

static void add_details(struct collector *collector, const struct span_reading *span,
			const struct sample_record *sample)
{
	struct recorder *recorder = &collector->recorder;
	struct wait_record wait = { sample->time, .measure = span->measure, span->context };

	if (span->sum.time || span->sum.count) {
		uint64_t since = collector_time(collector, MIN(span->sum.since, span->to));

		wait.spread = CLAMP(sample->time - since, MAX(sample->weight, 1), LONGEST_SPREAD);
		wait.count = MIN(span->sum.count, UINT32_MAX);
		wait.length = span->sum.length;
	} else if (span->waker == NO_WAKER) {
		return;
	}
	wait.waker = span->waker;
	if (span->waker_stack.count)
		wait.waker_stack = recorder_stack_of(recorder, &span->waker_stack);
	vector_push(&recorder->batch.waits, wait);
}

void hosted_span(struct sampler_host *host, const struct span_reading *span)
{
	struct collector *collector = collector_of(host);
	struct recorder *recorder = &collector->recorder;
	uint64_t from = collector_time(collector, span->from);
	uint64_t to = collector_time(collector, span->to);
	uint32_t truncated = TRUNCATED_FRAME;
	id_vector frames =
		span->stack.count ? span->stack : (id_vector){ .items = &truncated, .count = 1 };

	if (span->context == NO_ID)
		return;
	if (span->to != TIME_NEVER) {
		struct sample_record sample = { to, to - from, span->measure, span->context };

		recorder_sample(recorder, sample, &frames);
		add_details(collector, span, &sample);
		return;
	}
	struct opening_record opening = { from, span->measure, span->context,
					  recorder_stack_of(recorder, &frames) };

	vector_push(&recorder->batch.openings, opening);
}

static uint32_t object_of(struct recorder *recorder, const struct wait_cause *cause, bool is_full)
{
	static const char *const rest[OBJECT_KIND_COUNT] = {
		[OBJECT_OTHER] = "[more objects]",  [OBJECT_FILE] = "[more files]",
		[OBJECT_SOCKET] = "[more sockets]", [OBJECT_PIPE] = "[more pipes]",
		[OBJECT_LOCK] = "[more locks]",	    [OBJECT_CHILD] = "[more children]",
		[OBJECT_TIMER] = "[more timers]",   [OBJECT_POLL] = "[more polls]",
	};

	if (!cause->object)
		return NO_OBJECT;
	is_full |= intern_count(&recorder->objects) > MOST_OBJECTS;
	bool is_left_out = is_full && intern_find(&recorder->strings, cause->object) == NO_ID;

	return recorder_object(recorder, cause->kind,
			       is_left_out ? rest[cause->kind] : cause->object);
}

uint32_t hosted_wait_context(struct sampler_host *host, struct task_id id, uint32_t cpu,
			     const struct wait_cause *cause)
{
	struct collector *collector = collector_of(host);
	struct recorder *recorder = &collector->recorder;
	bool is_full = recorder->wait_contexts.count > MOST_WAIT_CONTEXTS;

	if (hosted_context(host, id, cpu) == NO_ID)
		return NO_ID;
	struct context_record context = {
		tasks_thread(&collector->tasks, id.pid, id.tid)->record.id,
		is_full ? CPU_NOT_RECORDED : cpu, .object = object_of(recorder, cause, is_full)
	};

	context.call = recorder_string(recorder, cause->call);
	return recorder_context(recorder, context);
}

/* It may have exited, as a child has that wakes its parent. Returns NULL outside the target. */
static struct thread *recorded_thread(struct tasks *tasks, const struct waking *waker)
{
	struct thread *thread = tasks_thread(tasks, waker->pid, waker->tid);

	if (!tasks_has_record(tasks, thread->record) && tasks_record_thread(tasks, thread) == NO_ID)
		return NULL;
	return thread;
}

uint32_t hosted_waker(struct sampler_host *host, const struct waking *waker)
{
	struct collector *collector = collector_of(host);
	struct recorder *recorder = &collector->recorder;
	struct waker_record record = { waker->kind };
	const struct thread *thread =
		waker->kind == WAKER_THREAD ? recorded_thread(&collector->tasks, waker) : NULL;

	if (waker->kind == WAKER_UNKNOWN)
		return NO_WAKER;
	if (thread) {
		record.thread = thread->record.id;
		return recorder_waker(recorder, record);
	}
	if (record.kind == WAKER_THREAD)
		record.kind = WAKER_OUTSIDER;
	record.name = recorder_string(recorder, waker->name);
	if (intern_count(&recorder->wakers) < MOST_WAKERS) {
		record.pid = waker->pid;
		record.tid = waker->tid;
	}
	return recorder_waker(recorder, record);
}

struct variable_reading hosted_variable_at(struct sampler_host *host, uint32_t pid,
					   uint64_t address)
{
	struct process *process = tasks_any_thread(&collector_of(host)->tasks, pid)->process;
	struct binary *binary = address_space_resolve_data(&process->space, &address);
	const struct symbol *symbol =
		binary ? symbol_table_find(binary_variables(binary), address) : NULL;

	if (!symbol)
		return (struct variable_reading){ 0 };
	return (struct variable_reading){ demangle(symbol->name), address - symbol->start,
					  symbol->size };
}

bool hosted_has_thread(struct sampler_host *host, struct task_id id)
{
	return tasks_find_thread(&collector_of(host)->tasks, id);
}
