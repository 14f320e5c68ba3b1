#include "collect/sampler_set.h"

#include <inttypes.h>

#include <unistd.h>

#include "base/clock.h"
#include "collect/spans.h"
#include "config/options.h"

/* For a sampler that polls and has no period of its own. */
#define USUAL_PERIOD_MS 250

typedef uint32_t sampler_mask;

// NOLINTBEGIN(bugprone-macro-parentheses): hosted is a declaration
#define for_each_in_mask(hosted, set, mask)     \
	array_for_each(hosted, (set)->samplers) \
		if ((mask) >> hosted->id & 1)
// NOLINTEND(bugprone-macro-parentheses)

static struct hosted_sampler *hosted_of(struct sampler_host *host)
{
	return container_of(host, struct hosted_sampler, host);
}

static struct recorder *recorder_of(const struct hosted_sampler *hosted)
{
	return &hosted->set->collector->recorder;
}

static uint64_t time_now(const struct hosted_sampler *hosted)
{
	return collector_time(hosted->set->collector, clock_now());
}

static void record_state(struct hosted_sampler *hosted)
{
	struct recorder *recorder = recorder_of(hosted);
	struct state_record record = { time_now(hosted), .state = STATE_OFF };

	record.sampler = recorder_string(recorder, sampler_id_name(hosted->id));
	if (hosted->failure) {
		AUTO_FREE char *why = error_on_one_line(hosted->failure);

		record.state = STATE_UNAVAILABLE;
		record.detail = recorder_string(recorder, why);
	} else if (hosted->sampler) {
		record.state = STATE_ON;
		record.detail = recorder_string(recorder, hosted->detail);
	}
	vector_push(&recorder->batch.states, record);
}

static void record_measuring(struct hosted_sampler *hosted, uint32_t measure, bool on)
{
	if (measure != NO_ID)
		vector_push(&recorder_of(hosted)->batch.measurings,
			    (struct measuring_record){ time_now(hosted), measure, on });
}

static uint32_t host_series(struct sampler_host *host, const struct series_description *description)
{
	struct hosted_sampler *hosted = hosted_of(host);

	return recorder_series(recorder_of(hosted), sampler_id_name(hosted->id), description);
}

static void host_point(struct sampler_host *host, uint32_t series, uint64_t time, uint64_t span,
		       int64_t value)
{
	struct collector *collector = hosted_of(host)->set->collector;

	time = collector_time(collector, time);
	vector_push(&collector->recorder.batch.points,
		    (struct point_record){ time, MIN(span, time), value, series });
}

static uint32_t host_measure(struct sampler_host *host, const struct measure_description *measure)
{
	struct hosted_sampler *hosted = hosted_of(host);
	struct recorder *recorder = recorder_of(hosted);
	struct measure_record record = { .is_time = measure->is_time, .is_span = measure->is_span };

	record.name = recorder_string(recorder, measure->name);
	record.event = recorder_string(recorder, measure->event);
	record.sampler = recorder_string(recorder, sampler_id_name(hosted->id));
	record.note = recorder_string(recorder, measure->note);
	uint32_t id = recorder_measure(recorder, record);

	hosted->cpu_period = measure->cpu_period;
	if (measure->look_period_ms) {
		AUTO_FREE char *period = text_format("%" PRIu64, measure->look_period_ms);

		recorder_fact(recorder, "look_period_ms", period);
	}
	if (measure->is_span && !id_vector_contains(&hosted->set->span_measures, id))
		vector_push(&hosted->set->span_measures, id);
	return id;
}

static void host_add_source(struct sampler_host *host, struct source *source, uint32_t measure)
{
	struct hosted_sampler *hosted = hosted_of(host);

	vector_push(&hosted->sources, (struct hosted_source){ source, measure });
	drain_add(hosted->set->drain, source);
	record_measuring(hosted, measure, true);
	if (hosted->id == SAMPLER_GPP)
		hosted->set->collector->stacks.cuts.copies_stack_in_use =
			source->copies_stack_in_use || hosted->set->backend->stops_threads;
	if (hosted->cpu_period) {
		unsampled_start(&hosted->set->collector->unsampled,
				(struct cpu_sampling){
					measure, hosted->cpu_period, source->user_only,
					hosted->set->backend->stops_threads, source->is_per_cpu });
		drain_barrier(hosted->set->drain);
	}
	if (hosted->id == SAMPLER_GPP && source->user_only)
		recorder_fact(recorder_of(hosted), "kernel_time", "not sampled: it needs root");
}

static struct error *host_sample(struct sampler_host *host, const struct sample_request *request)
{
	struct source *source;

	TRY(host->backend->open_samples(host->target, request, &source));
	host_add_source(host, source, request->measure);
	struct hosted_source *added = vector_last(&hosted_of(host)->sources);

	added->may_grow = request->stack_may_grow && host->backend->reserves_whole_copy;
	added->request = *request;
	if (request->cpus)
		vector_append(&added->cpus, request->cpus->items, request->cpus->count);
	return NULL;
}

static void host_describe(struct sampler_host *host, const char *detail)
{
	struct hosted_sampler *hosted = hosted_of(host);
	bool changed = hosted->detail && strcmp(hosted->detail, detail) != 0;

	free(hosted->detail);
	hosted->detail = text_copy(detail);
	if (changed)
		record_state(hosted);
}

static uint32_t host_context(struct sampler_host *host, struct task_id thread, uint32_t cpu)
{
	return spans_context(hosted_of(host)->set->collector, thread, cpu);
}

static struct stack_label host_stack(struct sampler_host *host, const struct event *sample)
{
	return spans_stack(hosted_of(host)->set->collector, sample);
}

static void host_span(struct sampler_host *host, const struct span_reading *span)
{
	spans_record(hosted_of(host)->set->collector, span);
}

static const struct sampler_host_operations host_operations = {
	host_series,   host_point,   host_measure, host_add_source, host_sample,
	host_describe, host_context, host_stack,   host_span,
};

/* What a source knows only once it has been drained. */
static void record_source(struct hosted_sampler *hosted, const struct source *source)
{
	if (hosted->id == SAMPLER_GPP && source->samples_taken) {
		AUTO_FREE char *bytes =
			text_format("%" PRIu64, source->bytes_taken / source->samples_taken);

		recorder_fact(recorder_of(hosted), "ring_bytes_per_sample", bytes);
	}
	if (source->unwatched) {
		AUTO_FREE char *text =
			text_format("%s missed %" PRIu64 " of the threads or CPUs for a while",
				    sampler_id_name(hosted->id), source->unwatched);

		recorder_fact(recorder_of(hosted), "unwatched", text);
	}
}

static void release(struct hosted_sampler *hosted)
{
	const struct sampler_type *type = sampler_type_of(hosted->id);

	vector_for_each(source, &hosted->sources) {
		source->source->operations->close(source->source);
		vector_free(&source->cpus);
	}
	vector_free(&hosted->sources);
	if (type->stop)
		type->stop(hosted->sampler);
	free(hosted->sampler);
	free(hosted->detail);
	hosted->sampler = NULL;
	hosted->detail = NULL;
}

/* In three rounds, because closing can take long, and the run should end at one moment. */
static void stop_samplers(struct sampler_set *set, sampler_mask mask)
{
	if (mask >> SAMPLER_GPP & 1)
		unsampled_stop(&set->collector->unsampled);
	for_each_in_mask(hosted, set, mask) {
		vector_for_each(source, &hosted->sources) {
			record_measuring(hosted, source->measure, false);
			drain_remove(set->drain, source->source);
			record_source(hosted, source->source);
		}
	}
	if (set->collector->unsampled.pending.count)
		drain_barrier(set->drain);
	for_each_in_mask(hosted, set, mask) {
		const struct sampler_type *type = sampler_type_of(hosted->id);

		if (hosted->sampler && !hosted->failure && type->poll && !set->target->held) {
			hosted->failure = type->poll(hosted->sampler, true);
			if (hosted->failure)
				record_state(hosted);
		}
	}
	for_each_in_mask(hosted, set, mask)
		if (hosted->sampler)
			release(hosted);
}

static void start_sampler(struct hosted_sampler *hosted)
{
	const struct sampler_type *type = sampler_type_of(hosted->id);
	struct sampler_set *set = hosted->set;

	hosted->host = (struct sampler_host){ &host_operations, &set->settings, set->target,
					      set->backend, "" };
	hosted->sampler = memory_zeroed(1, MAX(type->size, sizeof(struct sampler)));
	hosted->sampler->host = &hosted->host;
	hosted->failure = type->start ? type->start(hosted->sampler) : NULL;
	if (hosted->failure)
		stop_samplers(set, 1U << hosted->id);
}

/* The samplers that a change of settings touches. */
static sampler_mask changed_samplers(const struct sampler_set *set, const struct settings *after)
{
	const struct settings *before = &set->settings;
	sampler_mask in_samples = 1U << SAMPLER_GFC | set->backend->reads_task_ids << SAMPLER_NOS;
	sampler_mask mask = 0;

	settings_for_each_option(option) {
		AUTO_FREE char *old = settings_option_format(option, before);
		AUTO_FREE char *new = settings_option_format(option, after);

		if (option->sampler != SAMPLER_NONE && strcmp(old, new) != 0)
			mask |= 1U << option->sampler;
	}
	for (int id = 0; id < SAMPLER_COUNT && mask & in_samples; id++)
		if (sampler_type_of(id)->takes_stacks)
			mask |= 1U << id;
	return mask;
}

void sampler_set_update(struct sampler_set *set, const struct settings *settings, bool sampling)
{
	sampler_mask mask = sampling != set->sampling ? ~0U : changed_samplers(set, settings);

	for (int id = 0; id < SAMPLER_COUNT; id++) {
		set->samplers[id].set = set;
		set->samplers[id].id = id;
	}
	stop_samplers(set, mask);
	set->settings = *settings;
	set->sampling = sampling;
	set->collector->tasks.record_arguments = settings->general.record_arguments;
	set->collector->stacks.cuts.setting_bytes =
		settings->samplers[SAMPLER_GFC].enabled ? settings->gfc.stack_copy_kb * 1024 : 0;
	set->collector->stacks.user.symbols_only = !settings->general.debug_info;
	collector_list_binaries(set->collector,
				sampling && settings->samplers[SAMPLER_ITT].enabled);
	/* Also after a stop: the last samples are still on their way. */
	set->collector->stacks.jit.enabled = settings->samplers[SAMPLER_ITT].enabled;
	for_each_in_mask(hosted, set, mask) {
		bool enabled = settings->samplers[hosted->id].enabled;

		if (sampling || !enabled) {
			error_free(hosted->failure);
			hosted->failure = NULL;
		}
		if (sampling && enabled)
			start_sampler(hosted);
		record_state(hosted);
	}
	if (sampling)
		set->collector->native_os =
			set->samplers[SAMPLER_NOS].sampler ? &set->settings : NULL;
}

static void poll_sampler(struct hosted_sampler *hosted, uint64_t now)
{
	uint64_t period_ms = hosted->set->settings.samplers[hosted->id].period_ms;

	hosted->sampler->next_poll = now + (period_ms ?: USUAL_PERIOD_MS) * NS_PER_MS;
	hosted->failure = sampler_type_of(hosted->id)->poll(hosted->sampler, false);
	if (hosted->failure) {
		stop_samplers(hosted->set, 1U << hosted->id);
		record_state(hosted);
	}
}

/*
 * The new source starts before the old one ends, so that no event is missed. But an ordinary user
 * may lack the locked memory for both, and gets a gap of a moment. Returns whether it has a source.
 */
static bool grow_stack_copy(struct sampler_set *set, struct hosted_source *hosted)
{
	struct sample_request request = hosted->request;
	struct source *old = hosted->source;
	bool overlaps = !geteuid();

	hosted->may_grow = false;
	request.cpus = &hosted->cpus;
	if (!overlaps) {
		drain_remove(set->drain, old);
		old->operations->close(old);
	}
	request.stack_bytes = LARGEST_STACK_COPY_KB * 1024;
	AUTO_ERROR struct error *error =
		set->backend->open_samples(set->target, &request, &hosted->source);

	if (overlaps && !error) {
		drain_replace(set->drain, old, hosted->source);
		old->operations->close(old);
	}
	if (overlaps)
		return true;
	request.stack_bytes = hosted->request.stack_bytes;
	AUTO_ERROR struct error *again =
		error ? set->backend->open_samples(set->target, &request, &hosted->source) : NULL;

	if (!again)
		drain_add(set->drain, hosted->source);
	return !again;
}

static void grow_stack_copies(struct sampler_set *set)
{
	id_vector *wanting = &set->collector->stacks.cuts.wanting;

	array_for_each(hosted, set->samplers) {
		for (size_t i = hosted->sources.count; i--;) {
			struct hosted_source *source = &hosted->sources.items[i];

			if (!source->may_grow || !id_vector_contains(wanting, source->measure) ||
			    grow_stack_copy(set, source))
				continue;
			/* As a rule, the target has ended meanwhile. */
			record_measuring(hosted, source->measure, false);
			vector_free(&source->cpus);
			vector_remove(&hosted->sources, i);
		}
	}
	wanting->count = 0;
}

static void read_cpu_clocks(struct sampler_set *set)
{
	unsampled_read(&set->collector->unsampled);
	drain_barrier(set->drain);
}

uint64_t sampler_set_poll(struct sampler_set *set)
{
	uint64_t now = clock_now();

	if (set->collector->stacks.cuts.wanting.count)
		grow_stack_copies(set);
	if (unsampled_next_reading(&set->collector->unsampled) <= now)
		read_cpu_clocks(set);
	uint64_t next = unsampled_next_reading(&set->collector->unsampled);

	array_for_each(hosted, set->samplers) {
		if (!hosted->sampler || !sampler_type_of(hosted->id)->poll)
			continue;
		if (hosted->sampler->next_poll <= now)
			poll_sampler(hosted, now);
		if (hosted->sampler)
			next = MIN(next, hosted->sampler->next_poll);
	}
	return next;
}

bool sampler_set_follow(struct sampler_set *set, const struct event *event)
{
	if (event->kind != EVENT_SWITCH &&
	    (event->kind != EVENT_SAMPLE || !set->span_measures.count ||
	     !id_vector_contains(&set->span_measures, event->sample.measure)))
		return false;
	array_for_each(hosted, set->samplers)
		if (hosted->sampler && sampler_type_of(hosted->id)->follow)
			sampler_type_of(hosted->id)->follow(hosted->sampler, event);
	return true;
}

void sampler_set_notice(struct sampler_set *set, const struct event *event)
{
	array_for_each(hosted, set->samplers)
		if (hosted->sampler && sampler_type_of(hosted->id)->notice)
			sampler_type_of(hosted->id)->notice(hosted->sampler, event);
}

void sampler_set_observe(struct sampler_set *set, const struct sample_event *sample)
{
	const struct hosted_sampler *cpu_load = &set->samplers[SAMPLER_GPP];

	if (!cpu_load->sources.count || cpu_load->sources.items[0].measure != sample->measure)
		return;
	array_for_each(hosted, set->samplers)
		if (hosted->sampler && sampler_type_of(hosted->id)->observe)
			sampler_type_of(hosted->id)->observe(hosted->sampler, sample);
}

static sampler_mask keepers_of_ids(const struct sampler_set *set)
{
	sampler_mask mask = 0;

	for (int id = 0; id < SAMPLER_COUNT; id++)
		if (sampler_type_of(id)->keeps_ids && set->settings.samplers[id].enabled &&
		    !set->samplers[id].failure)
			mask |= 1U << id;
	return mask;
}

void sampler_set_before_new_ids(struct sampler_set *set)
{
	stop_samplers(set, keepers_of_ids(set));
	read_cpu_clocks(set);
	array_for_each(hosted, set->samplers)
		if (hosted->sampler && sampler_type_of(hosted->id)->poll)
			poll_sampler(hosted, clock_now());
}

void sampler_set_after_new_ids(struct sampler_set *set)
{
	sampler_mask mask = keepers_of_ids(set);

	array_for_each(hosted, set->samplers)
		if (hosted->sampler && sampler_type_of(hosted->id)->begin_file)
			sampler_type_of(hosted->id)->begin_file(hosted->sampler);
	for_each_in_mask(hosted, set, mask) {
		start_sampler(hosted);
		if (hosted->failure)
			record_state(hosted);
	}
}

void sampler_set_list_stacks(struct sampler_set *set, stack_places *places)
{
	array_for_each(hosted, set->samplers)
		if (hosted->sampler && sampler_type_of(hosted->id)->list_stacks)
			sampler_type_of(hosted->id)->list_stacks(hosted->sampler, places);
}

void sampler_set_finish(struct sampler_set *set)
{
	stop_samplers(set, ~0U);
	array_for_each(hosted, set->samplers) {
		error_free(hosted->failure);
		hosted->failure = NULL;
	}
}

void sampler_set_free(struct sampler_set *set)
{
	vector_free(&set->span_measures);
}
