/*
 * At each tick, the threads that are on a CPU are stopped for a sample, whose weight is the CPU
 * time that the thread has used since its last one. The ticks come at random, like decays: then the
 * time since the last sample says nothing of where a thread is, and the weights favour no place.
 */
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "sampling/ptrace/tracing/calls.h"
#include "sampling/ptrace/tracing/tracing.h"

/* Between samples, and without them, ticks still tell since when each thread sleeps. */
#define IDLE_PERIOD (20 * NS_PER_MS)
#define SHORTEST_GAP 0.05 /* of a period */
/* With very many threads the period grows, so that ticks take at most one part in so many. */
#define COST_RATIO 10
#define MANY_THREADS 64
#define COLD_AFTER NS_PER_SECOND
#define COLD_THINNING 8

/* From a timer's expiry, and from a switch of threads, to the first instruction after it. */
#define WAKING_TIME (200 * NS_PER_US)
#define SWITCHING_TIME (50 * NS_PER_US)
/* After so many periods of CPU time with no fair sample, a second-best one is taken. */
#define OVERDUE 16
#define LONG_OVERDUE 64

static uint64_t own_queued_time(const struct tracing *tracing)
{
	struct run_counts counts = { 0 };

	if (tracing->own_counts_fd >= 0)
		capture_counts((struct task_id){ getpid(), getpid() }, tracing->own_counts_fd,
			       &counts);
	return counts.queued;
}

static void plan_next_tick(struct tracing *tracing)
{
	uint64_t period = MAX(tracing->period ?: IDLE_PERIOD, COST_RATIO * tracing->tick_cost);
	double gap = SHORTEST_GAP - (1 - SHORTEST_GAP) * log(1 - erand48(tracing->random));

	tracing->next_tick = clock_now() + (uint64_t)(gap * (double)period);
}

void ticks_set_period(struct tracing *tracing, const struct order *order)
{
	tracing->content = order->content;
	tracing->period = order->period;
	vector_for_each(tracee, &tracing->tracees) {
		tracee_read_counts(tracing, *tracee);
		(*tracee)->charged = (*tracee)->counts.cpu_time;
	}
	plan_next_tick(tracing);
}

/*
 * After a thread has woken, no sample can fall in the time that it takes from reading its counts to
 * interrupting it. So the slow parts, opening the file and closing it, are kept outside.
 */
static void interrupt_if_runnable(struct tracing *tracing, struct tracee *tracee)
{
	AUTO_FREE char *path = text_format("/proc/%u/task/%u/stat", tracee->id.pid, tracee->id.tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char start[2 * TASK_NAME_SIZE] = "";

	if (fd < 0 || !tracee_read_counts(tracing, tracee) ||
	    read(fd, start, sizeof(start) - 1) < 0)
		return;
	const char *after_name = strrchr(start, ')');

	if (after_name && text_starts_with(after_name, ") R"))
		tracee_interrupt(tracee);
}

/* A thread that has slept since the last look costs one read, and is not touched. */
static void look_at(struct tracing *tracing, struct tracee *tracee, struct sample_attempt attempt)
{
	struct run_counts before = tracee->counts;
	struct proc_stat stat = { 0 };

	if (!tracee_read_counts(tracing, tracee))
		return;
	bool changed = tracee->counts.cpu_time != before.cpu_time ||
		       tracee->counts.arrivals != before.arrivals;

	if (changed)
		tracee->active_at = tracing->woke;
	/* A runnable one with no new arrival or time to its name still waits for a CPU. */
	if (tracing->period && !tracee->process->held && (changed || !before.arrivals))
		interrupt_if_runnable(tracing, tracee);
	/* One that was last seen awake may have been read since, in the middle of a stop. */
	if (changed || !tracee->asleep_since || tracee->interrupted)
		tracee_read_stat(tracing, tracee, &stat);
	if (tracee->interrupted) {
		tracee->attempt = attempt;
		tracee->attempt.counts = tracee->counts;
		tracee->attempt.shares_cpu = (int)stat.cpu == sched_getcpu();
	}
	if (tracee->interrupted || stat.state == 'R') {
		tracee->asleep_since = 0;
		return;
	}
	if (stat.state && stat.state != 't') {
		tracee->asleep_since = clock_now();
		tracee->asleep_counts = tracee->counts;
	}
	mappings_refresh(tracing, tracee);
}

static bool is_due(const struct tracing *tracing, const struct tracee *tracee)
{
	bool cold = tracing->tracees.count > MANY_THREADS &&
		    tracing->woke > tracee->active_at + COLD_AFTER;

	return tracee->process && !tracee->interrupted &&
	       (!cold || (tracing->tick_count + tracee->id.tid) % COLD_THINNING == 0);
}

void ticks_run(struct tracing *tracing)
{
	uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);
	struct sample_attempt attempt = {
		.under_way = true,
		.punctual = tracing->woke <= tracing->next_tick + WAKING_TIME,
		.tracer_woke = tracing->woke,
		.tracer_queued = own_queued_time(tracing),
	};

	tracing->tick_count++;
	mappings_make_good(tracing);
	vector_for_each(tracee, &tracing->tracees)
		if (is_due(tracing, *tracee))
			look_at(tracing, *tracee, attempt);
	uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - began;

	tracing->tick_cost = (7 * tracing->tick_cost + cost) / 8;
	plan_next_tick(tracing);
}

/* Whether it began to wait for its CPU only when the tracing process took that from it. */
static bool was_displaced(const struct tracing *tracing, const struct tracee *tracee)
{
	const struct sample_attempt *attempt = &tracee->attempt;

	if (!attempt->shares_cpu)
		return false;
	uint64_t queued = tracee->counts.queued - attempt->counts.queued;
	uint64_t tracer_queued = own_queued_time(tracing) - attempt->tracer_queued;

	return attempt->tracer_woke + queued + tracer_queued <= clock_now() + SWITCHING_TIME;
}

/*
 * A runnable thread that is not on a CPU stands where it woke up or gave way. Samples of it would
 * charge a busy machine's queues to those calls, so only what the tick itself interrupted is fair.
 */
static bool is_fair(const struct tracing *tracing, const struct stop *stop)
{
	const struct tracee *tracee = stop->tracee;
	uint64_t owed = (tracee->counts.cpu_time - tracee->charged) / tracing->period;

	if (tracee->counts.arrivals == tracee->attempt.counts.arrivals || owed >= LONG_OVERDUE)
		return true;
	if (stop->call.number < 0)
		return owed >= OVERDUE || was_displaced(tracing, tracee);
	/* The timer that woke the tracing process wakes those that are nearly due as well. */
	if (call_has_slept(&stop->call))
		return false;
	return (tracee->attempt.punctual || !call_invites_switch(&stop->call)) &&
	       was_displaced(tracing, tracee);
}

void ticks_take_sample(struct tracing *tracing, const struct stop *stop)
{
	struct tracee *tracee = stop->tracee;
	struct event event = { EVENT_SAMPLE, tracee->id.pid, tracee->id.tid };

	tracee->attempt.under_way = false;
	if (!tracing->period || !tracee_read_counts(tracing, tracee) ||
	    tracee->counts.cpu_time == tracee->charged || !is_fair(tracing, stop))
		return;
	event.sample = (struct sample_event){ tracing->content.measure, tracee->cpu,
					      tracee->counts.cpu_time - tracee->charged };
	stops_capture(tracing, stop, &tracing->content, &event.sample);
	if (!mappings_cover(tracing, tracee, &event.sample))
		return;
	tracee->charged = tracee->counts.cpu_time;
	channel_put(&tracing->link->samples, event);
}
