#include "sampling/sources/bpf/samples.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "sampling/sources/bpf/programs.h"
#include "sampling/sources/perf/decode.h"
#include "sampling/sources/perf/event_set.h"
#include "sampling/sources/perf/ring_merge.h"

/* perf's own rings get only its notices that it has throttled an event. */
#define NOTICE_RING (16 << 10)

struct bpf_samples {
	struct source source;
	struct bpf_programs programs;
	struct perf_event_set events;
	struct ring_merge notices;
	struct sample_request request;
	struct cgroup_watch cgroups;
	struct loss_event loss; /* that is yet to be told */
	uint64_t loss_time, known_lost;
};

static struct bpf_samples *samples_of(struct source *source)
{
	return container_of(source, struct bpf_samples, source);
}

static uint64_t next_time(const struct bpf_samples *self)
{
	const struct bpf_sample *sample = bpf_ring_peek(&self->programs.ring);

	if (self->loss.lost || self->loss.throttled)
		return self->loss_time;
	return sample ? sample->time : TIME_NEVER;
}

static void count_losses(struct bpf_samples *self)
{
	uint64_t lost = bpf_programs_lost(&self->programs);

	for (uint64_t time = ring_merge_refresh(&self->notices); time != TIME_NEVER;
	     time = ring_merge_skip(&self->notices))
		self->loss.throttled +=
			ring_merge_record(&self->notices)->type == PERF_RECORD_THROTTLE;
	self->loss.lost += lost - MIN(lost, self->known_lost);
	self->known_lost = MAX(lost, self->known_lost);
}

static uint64_t refresh(struct source *source)
{
	struct bpf_samples *self = samples_of(source);

	perf_event_set_follow_cpus(&self->events);
	if (cgroup_watch_look(&self->cgroups))
		bpf_programs_set_cgroups(&self->programs, &self->cgroups);
	source->unwatched = self->events.late_cpus;
	count_losses(self);
	return next_time(self);
}

static void take_registers(const struct bpf_sample *taken, struct registers *registers)
{
#ifdef __x86_64__
	/* Where struct pt_regs has each of DWARF's registers. */
	static const uint8_t words[REGISTER_COUNT] = { 10, 12, 11, 5, 13, 14, 4, BPF_WORD_SP, 9,
						       8,  7,  6,  3, 2,  1,  0, BPF_WORD_PC };

	for (int i = 0; i < REGISTER_COUNT; i++)
		registers->value[i] = taken->registers[words[i]];
#else
	memcpy(registers->value, taken->registers, sizeof(registers->value));
#endif
}

static struct event event_of(const struct bpf_samples *self, const struct bpf_sample *taken)
{
	static const enum user_state states[] = { USER_NONE, USER_FOREIGN, USER_NATIVE };
	struct event event = { EVENT_SAMPLE, taken->pid, taken->tid, taken->time };
	struct sample_event *sample = &event.sample;

	*sample = (struct sample_event){ self->request.measure, taken->cpu,
					 self->request.trigger.sample_period,
					 .charge_user = self->request.charge_user,
					 .user = states[taken->user] };
	if (taken->in_kernel) {
		bool has_frames = taken->kernel_frame_count;

		sample->kernel_frames =
			(const uint64_t *)(has_frames ? taken->kernel_frames : &taken->address);
		sample->kernel_frame_count = has_frames ? taken->kernel_frame_count : 1;
		sample->kernel_cut = !has_frames || taken->kernel_frame_count == BPF_MOST_FRAMES;
	}
	if (!taken->pid && sample->user == USER_NONE && !self->request.trigger.exclude_idle)
		sample->owner = OWNER_UNSURE;
	if (sample->user != USER_NONE)
		take_registers(taken, &sample->registers);
	sample->stack = (struct stack_copy){ taken->stack, taken->stack_size & ~7U };
	if (taken->frame_chain_count > 1) {
		sample->stack.frame_chain = (const uint64_t *)taken->frame_chain + 1;
		sample->stack.frame_chain_length = taken->frame_chain_count - 1;
	}
	return event;
}

static void tell_loss(struct bpf_samples *self, struct event_sink *sink)
{
	sink->accept(sink,
		     &(struct event){ EVENT_LOSS, .time = self->loss_time, .loss = self->loss });
	self->loss.lost = self->loss.throttled = 0;
}

static uint64_t take(struct source *source, struct event_sink *sink)
{
	struct bpf_samples *self = samples_of(source);

	if (self->loss.lost || self->loss.throttled) {
		tell_loss(self, sink);
		return next_time(self);
	}
	struct event event = event_of(self, bpf_ring_peek(&self->programs.ring));

	sink->accept(sink, &event);
	self->loss_time = event.time;
	source->samples_taken++;
	source->bytes_taken += bpf_ring_skip(&self->programs.ring);
	return next_time(self);
}

static void disable(struct source *source)
{
	perf_event_set_control(&samples_of(source)->events, PERF_EVENT_IOC_DISABLE);
}

static void settle(struct source *source, struct event_sink *sink)
{
	struct bpf_samples *self = samples_of(source);

	count_losses(self);
	if (self->loss.lost || self->loss.throttled)
		tell_loss(self, sink);
}

static void close_source(struct source *source)
{
	struct bpf_samples *self = samples_of(source);

	perf_event_set_close(&self->events);
	bpf_programs_close(&self->programs);
	ring_merge_free(&self->notices);
	vector_free(&source->fds);
	free(self);
}

static const struct source_operations operations = { refresh, take, disable, settle, close_source };

bool bpf_samples_suit(const struct target *target, const struct sample_request *request)
{
	const struct perf_event_attr *trigger = &request->trigger;

	if (trigger->type != PERF_TYPE_SOFTWARE || !trigger->sample_period || trigger->freq ||
	    trigger->exclude_kernel || trigger->exclude_user ||
	    (target->kind == TARGET_SYSTEM && !request->stack_bytes))
		return false;
	return trigger->config == PERF_COUNT_SW_CPU_CLOCK ||
	       (trigger->config == PERF_COUNT_SW_CONTEXT_SWITCHES && trigger->sample_period == 1);
}

static struct error *open_events(struct bpf_samples *self, const struct target *target)
{
	const struct sample_request *request = &self->request;
	struct perf_event_attr attributes = request->trigger;
	struct bpf_plan plan = {
		.skipped_pid = request->skips_pitop ? getpid() : 0,
		.most_bytes = request->stack_may_grow ? BPF_MOST_STACK_BYTES : request->stack_bytes,
		.blind_bytes = request->stack_bytes,
		.follows_frame_chain = request->stack_bytes && MACHINE_WALKS_FRAME_CHAIN,
	};

	TRY(bpf_programs_open(&self->programs, target, plan));
	bpf_programs_set_cgroups(&self->programs, &self->cgroups);
	attributes.sample_type = PERF_SAMPLE_IP | PERF_DECODE_BASICS;
	attributes.sample_id_all = true;
	return perf_event_set_open(
		&self->events, &attributes, &(struct target){ TARGET_SYSTEM },
		(struct ring_plan){ NOTICE_RING, NOTICE_RING, .program = self->programs.sampler });
}

struct error *bpf_samples_open(const struct target *target, const struct sample_request *request,
			       struct source **source)
{
	struct bpf_samples *self = memory_new(struct bpf_samples);

	self->request = *request;
	self->loss.measure = request->measure;
	self->cgroups = cgroup_watch_of(target);
	struct error *error = open_events(self, target);

	if (error) {
		close_source(&self->source);
		return error;
	}
	self->source.operations = &operations;
	self->source.is_per_cpu = self->source.copies_stack_in_use = true;
	ring_merge_init(&self->notices, &self->events.rings);
	vector_push(&self->source.fds, self->programs.ring_fd);
	*source = &self->source;
	return NULL;
}
