#include "collect/handover.h"

#include <unistd.h>

#include "collect/capturing.h"
#include "collect/collector_state.h"
#include "sampling/sources/ptrace/backend.h"

/*
 * A thread's score rises at each cut stack and falls by one at any other. So it climbs only while
 * more than 2 % are cut, and a short burst of them does not reach the top.
 */
#define SCORE_OF_CUT 50
#define TOP_SCORE (16 * SCORE_OF_CUT)

/* Stops that give this many cut stacks and no whole one do no better than perf. */
#define TRIAL_SAMPLES 32

/* What is kept of a thread is its score, or one of these. */
enum {
	ASKED = TOP_SCORE, /* also if the stops were of no use */
	ASKED_FOR_PLAN,
	REFUSED,
	ON_TRIAL, /* plus the number of cut stacks that the stops have given */
	FAILED_TRIAL = ON_TRIAL + TRIAL_SAMPLES,
	PROVEN,
	STOPPED_FOR_PLAN,
};

static uint32_t state_of(const struct handover *self, uint32_t tid)
{
	uint32_t state = map64_get(&self->threads, tid);

	return state == NO_ID ? 0 : state;
}

static void set_state(struct handover *self, uint32_t tid, uint32_t state)
{
	if (state)
		map64_set(&self->threads, tid, state);
	else
		map64_remove(&self->threads, tid);
}

bool handover_drops(const struct handover *self, const struct event *load_sample)
{
	return !load_sample->sample.by_stop && state_of(self, load_sample->tid) >= ON_TRIAL;
}

static bool may_hand_over(const struct handover *self, const struct hosted_sampler *load)
{
	return self->is_allowed && load->cpu_period && load->sources.count &&
	       load->host.backend->reserves_whole_copy && load->host.content.stack_may_grow &&
	       !load->sources.items->source->copies_stack_in_use &&
	       load->host.target->kind != TARGET_SYSTEM && geteuid();
}

/* Where this fails, perf goes on, and the warning about [truncated] names the way out. */
static bool ask_for_stops(struct hosted_sampler *load, struct task_id thread)
{
	if (!load->stops) {
		AUTO_ERROR struct error *error = ptrace_visits_open(
			load->host.target, &load->sources.items->request, &load->stops);

		if (error)
			return false;
		vector_push(&load->sources, (struct hosted_source){ load->stops, NO_ID });
		drain_add(load->drain, load->stops);
	}
	return ptrace_visits_order(load->stops, thread, true);
}

static void end_stops(struct hosted_sampler *load, const struct event *event)
{
	if (load->stops)
		ptrace_visits_order(load->stops, (struct task_id){ event->pid, event->tid }, false);
}

static bool has_plan(const struct hosted_sampler *load, uint32_t pid)
{
	return capture_plans_find(&load->collector->plans, pid);
}

static const struct error *capture_refusal(const struct hosted_sampler *load)
{
	return load->sources.count ? load->sources.items->capture_refusal : NULL;
}

static bool may_stop_for_plans(const struct handover *self, const struct hosted_sampler *load)
{
	return self->is_allowed && load->cpu_period && capture_refusal(load) &&
	       load->host.target->kind != TARGET_SYSTEM;
}

static void ask_for_plan(struct handover *self, struct hosted_sampler *load, struct task_id thread)
{
	if (may_stop_for_plans(self, load) && state_of(self, thread.tid) <= ASKED &&
	    has_plan(load, thread.pid) && ask_for_stops(load, thread))
		set_state(self, thread.tid, ASKED_FOR_PLAN);
}

void handover_catch_up(struct handover *self, struct hosted_sampler *load)
{
	const struct collector *collector = load->collector;

	if (self->plan_changes == collector->plans.changes || !may_stop_for_plans(self, load))
		return;
	self->plan_changes = collector->plans.changes;
	vector_for_each(thread, &collector->tasks.threads)
		if ((*thread)->ended == TIME_NEVER && (*thread)->process->ended == TIME_NEVER)
			ask_for_plan(self, load,
				     (struct task_id){ (*thread)->process->pid, (*thread)->tid });
}

static void tell_of_plan(struct handover *self, struct collector *collector,
			 const struct event *event)
{
	const char *name = tasks_thread(&collector->tasks, event->pid, event->tid)->process->name;

	if (shortfall_add(&self->planned_programs, &collector->recorder, FACT_STOPPED_FOR_LANGUAGE,
			  name))
		vector_push(collector_messages(collector),
			    text_format("to read the functions of its language, %s is sampled by "
					"ptrace stops, about every 4 ms",
					name));
}

/* A sample of a process that has a plan. */
static void judge_for_plan(struct handover *self, struct hosted_sampler *load,
			   const struct event *event, uint32_t state)
{
	if (state >= ON_TRIAL) {
		set_state(self, event->tid, STOPPED_FOR_PLAN);
		tell_of_plan(self, load->collector, event);
	} else if (state == REFUSED) {
		capturing_tell_of_lack(
			load, event,
			"it may not be traced; sudo pitop reads its language's without that");
	} else if (may_stop_for_plans(self, load)) {
		ask_for_plan(self, load, (struct task_id){ event->pid, event->tid });
	} else if (load->host.target->kind != TARGET_SYSTEM && !self->is_allowed) {
		capturing_tell_of_lack(
			load, event,
			"perf reads a language's only with BPF, as root; --backend auto "
			"reads them by ptrace stops");
	} else {
		capturing_tell_of_lack(load, event, capture_refusal(load)->message);
	}
}

static void tell_user(struct handover *self, struct collector *collector, const struct event *event)
{
	const char *name = tasks_thread(&collector->tasks, event->pid, event->tid)->process->name;

	collector->stacks.cuts.has_turned_to_stops = true;
	cut_stacks_explain(&collector->stacks.cuts, &collector->recorder);
	if (shortfall_add(&self->programs, &collector->recorder, FACT_STOPPED, name))
		vector_push(collector_messages(collector),
			    text_format("perf cannot copy the whole stacks of %s, so pitop has "
					"turned to ptrace stops for those threads",
					name));
}

static void judge_trial(struct handover *self, struct hosted_sampler *load,
			const struct event *event, uint32_t state)
{
	bool is_whole = load->collector->stacks.cuts.last == CUT_NOT;

	set_state(self, event->tid, is_whole ? PROVEN : state + 1);
	if (is_whole)
		tell_user(self, load->collector, event);
	else if (state + 1 == FAILED_TRIAL)
		end_stops(load, event);
}

void handover_judge(struct handover *self, struct hosted_sampler *load, const struct event *sample)
{
	enum cut_cause cause = load->collector->stacks.cuts.last;
	uint32_t state = state_of(self, sample->tid);

	if (capture_refusal(load) && has_plan(load, sample->pid)) {
		judge_for_plan(self, load, sample, state);
	} else if (state == STOPPED_FOR_PLAN) {
		end_stops(load, sample);
	} else if (state >= ON_TRIAL && state < FAILED_TRIAL) {
		judge_trial(self, load, sample, state);
	} else if (state < ASKED && cut_is_beyond_perf(cause) && may_hand_over(self, load)) {
		set_state(self, sample->tid, MIN(state + SCORE_OF_CUT, ASKED));
		if (state + SCORE_OF_CUT >= ASKED)
			ask_for_stops(load, (struct task_id){ sample->pid, sample->tid });
	} else if (state && state < ASKED) {
		set_state(self, sample->tid, state - 1);
	}
}

/* The tracer may sample the thread once more, so it is for the tracer to give it back. */
static void follow_exec(struct handover *self, struct hosted_sampler *load,
			const struct event *event, uint32_t state)
{
	if (state == ASKED_FOR_PLAN)
		end_stops(load, event);
	else if (state < ON_TRIAL)
		set_state(self, event->tid, 0);
}

void handover_follow(struct handover *self, struct hosted_sampler *load, const struct event *event)
{
	uint32_t state = state_of(self, event->tid);

	if (event->kind == EVENT_HANDOVER && !event->tid)
		map64_clear(&self->threads);
	else if (event->kind == EVENT_HANDOVER && event->to_stops)
		set_state(self, event->tid, state == ASKED_FOR_PLAN ? STOPPED_FOR_PLAN : ON_TRIAL);
	else if (event->kind == EVENT_HANDOVER)
		set_state(self, event->tid, state == FAILED_TRIAL ? ASKED : 0);
	else if (event->kind == EVENT_STOPS_REFUSED && state)
		set_state(self, event->tid, REFUSED);
	else if (event->kind == EVENT_FORK)
		ask_for_plan(self, load, (struct task_id){ event->pid, event->tid });
	else if (event->kind == EVENT_EXEC && state)
		follow_exec(self, load, event, state);
	else if (event->kind == EVENT_EXIT && state)
		set_state(self, event->tid, 0);
}

void handover_free(struct handover *self)
{
	map64_free(&self->threads);
	text_list_free(&self->programs.names);
	text_list_free(&self->planned_programs.names);
}
