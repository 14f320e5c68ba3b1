/*
 * At each tick, the threads that are on a CPU are stopped for a sample. The ticks come at random,
 * like decays: then the time since the last sample says nothing of where a thread is, and no rhythm
 * of a program falls in step with them.
 */
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "sampling/sources/ptrace/tracing/tracing.h"

/* Between samples, and without them, ticks still tell since when each thread sleeps. */
#define IDLE_PERIOD (20 * NS_PER_MS)
#define SHORTEST_GAP 0.05 /* of a period */
/* With very many threads the period grows, so that ticks take at most one part in so many. */
#define COST_RATIO 10
/* Of the threads that are cold, each tick looks at about so many. */
#define COLD_LOOKS 64
#define COLD_AFTER NS_PER_SECOND

/* From a timer's expiry to the first instruction after it. */
#define WAKING_TIME (200 * NS_PER_US)
#define MOST_LATE_TICKS 16

uint64_t ticks_own_queued_time(const struct tracing *tracing)
{
	struct run_counts counts = { 0 };

	if (tracing->own_counts_fd >= 0)
		capture_counts((struct task_id){ getpid(), getpid() }, tracing->own_counts_fd,
			       &counts);
	return counts.queued;
}

uint64_t ticks_draw_gap(struct tracing *tracing)
{
	double gap = SHORTEST_GAP - (1 - SHORTEST_GAP) * log(1 - erand48(tracing->random));

	return (uint64_t)(gap * (double)tracing->mean_gap);
}

static void plan_next_tick(struct tracing *tracing)
{
	tracing->mean_gap = MAX(tracing->period ?: IDLE_PERIOD, COST_RATIO * tracing->tick_cost);
	tracing->next_tick = clock_now() + ticks_draw_gap(tracing);
}

void ticks_set_period(struct tracing *tracing, const struct order *order)
{
	tracing->content = order->content;
	tracing->period = order->period;
	tracing->usable_at = tracing->random_at = clock_now();
	vector_for_each(tracee, &tracing->tracees) {
		tracee_read_counts(*tracee);
		(*tracee)->charged = (*tracee)->counts;
		(*tracee)->drawn_until = (*tracee)->counts.cpu_time;
	}
	plan_next_tick(tracing);
}

/*
 * After a thread has woken, no sample can fall in the time that it takes from reading its counts to
 * interrupting it. So the slow parts, opening the file and closing it, are kept outside.
 */
static void interrupt_if_runnable(struct tracee *tracee)
{
	AUTO_FREE char *path = text_format("/proc/%u/task/%u/stat", tracee->id.pid, tracee->id.tid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char start[2 * TASK_NAME_SIZE] = "";

	if (fd < 0 || !tracee_read_counts(tracee) || read(fd, start, sizeof(start) - 1) < 0)
		return;
	const char *after_name = strrchr(start, ')');

	if (after_name && text_starts_with(after_name, ") R"))
		tracee_interrupt(tracee);
}

static bool may_stop(const struct tracing *tracing, const struct tracee *tracee)
{
	if (tracing->only_visits && tracee->visits.are_over)
		return false;
	return tracing->period && !tracee->process->held &&
	       (tracing->usable_at == tracing->woke || samples_are_overdue(tracing, tracee));
}

/* Where looking at sleepers has made ticks rare, they must not go on costing the others samples. */
static bool has_gone_cold(const struct tracing *tracing, const struct tracee *tracee)
{
	return tracing->woke > tracee->active_at + COLD_AFTER ||
	       (tracee->asleep_since && tracing->mean_gap > (tracing->period ?: IDLE_PERIOD));
}

/* A thread that has slept since the last look costs one read, and is not touched. */
static void look_at(struct tracing *tracing, struct tracee *tracee, struct sample_attempt attempt)
{
	struct run_counts before = tracee->counts;
	struct proc_stat stat = { 0 };

	if (!tracee_read_counts(tracee))
		return;
	bool changed = tracee->counts.cpu_time != before.cpu_time ||
		       tracee->counts.arrivals != before.arrivals;

	if (changed)
		tracee->active_at = tracing->woke;
	tracee->cold = !changed && (tracee->cold || has_gone_cold(tracing, tracee));
	/* A runnable thread whose arrivals and CPU time have not grown still waits for a CPU. */
	if (may_stop(tracing, tracee) && (changed || !before.arrivals))
		interrupt_if_runnable(tracee);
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
	size_t thinning = tracing->tracees.count / COLD_LOOKS + 1;

	return tracee->process && !tracee->interrupted &&
	       (!tracee->cold || (tracing->tick_count + tracee->id.tid) % thinning == 0);
}

/*
 * A tick that had to wait for a CPU has probably got it at the scheduler's own tick, whose period
 * is round, and so would fall in step with programs. It is used only where no others come.
 */
static void judge_tick(struct tracing *tracing, const struct sample_attempt *attempt)
{
	if (attempt->punctual || attempt->tracer_queued - tracing->queued_at_tick < WAKING_TIME)
		tracing->random_at = tracing->woke;
	tracing->queued_at_tick = attempt->tracer_queued;
	if (tracing->random_at == tracing->woke ||
	    tracing->woke - tracing->random_at > MOST_LATE_TICKS * tracing->mean_gap) {
		tracing->usable_gap = tracing->woke - tracing->usable_at;
		tracing->usable_at = tracing->woke;
	}
}

void ticks_run(struct tracing *tracing)
{
	uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);
	struct sample_attempt attempt = {
		.under_way = true,
		.punctual = tracing->woke <= tracing->next_tick + WAKING_TIME,
		.tracer_woke = tracing->woke,
		.tracer_queued = ticks_own_queued_time(tracing),
	};

	judge_tick(tracing, &attempt);
	tracing->tick_count++;
	mappings_make_good(tracing);
	vector_for_each(tracee, &tracing->tracees) {
		enum mending_phase phase = (*tracee)->mending.phase;

		if (!is_due(tracing, *tracee))
			continue;
		/* A call that is being mended is not stopped again: some would undo their work. */
		if (phase == MENDING_IN_CALL)
			samples_take_in_call(tracing, *tracee);
		else if (phase == MENDING_NONE)
			look_at(tracing, *tracee, attempt);
	}
	uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - began;

	tracing->tick_cost = (7 * tracing->tick_cost + cost) / 8;
	plan_next_tick(tracing);
	if (tracing->only_visits)
		visits_sweep(tracing);
}
