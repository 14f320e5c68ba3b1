#include "collect/unsampled/unsampled.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "collect/tasks/cgroup.h"

/* The time between readings, while nothing goes unsampled and while something does. */
#define CALM_PERIOD (500 * NS_PER_MS)
#define BUSY_PERIOD (100 * NS_PER_MS)
/* A process that pitop did not start takes its clock with it when it ends. */
#define BUSY_PERIOD_OF_ATTACHED (20 * NS_PER_MS)
/* With thousands of threads, readings are spaced so as to take a fiftieth of a core. */
#define PERIOD_PER_COST 50
/* Unsampled time is spread over its interval in records this far apart, for the timeline. */
#define FINEST_SPACING (10 * NS_PER_MS)
/* A server may start millions of short threads. Past this many, they share their process's row. */
#define MOST_THREAD_ROWS 10000

static void take_reading(struct unsampled_recorder *self, struct pending_clocks reading)
{
	reading.clocks.planned = clock_now();
	cpu_clocks_read(&reading.clocks, self->tasks->target);
	self->reading_cost = reading.clocks.time - reading.clocks.planned;
	vector_push(&self->pending, reading);
}

void unsampled_start(struct unsampled_recorder *self, struct cpu_sampling sampling)
{
	const id_vector *running = &self->tasks->target->processes;
	struct pending_clocks first = { CLOCKS_FIRST, sampling };
	AUTO_VECTOR id_vector pids = { 0 };
	AUTO_MAP64 struct map64 seen = { 0 };

	vector_append(&pids, running->items, running->count);
	/* The target drops a child as it ends, but its time has yet to pass to its parent. */
	if (self->has_read && pids.count)
		proc_add_descendants(&pids, &seen);
	vector_for_each(pid, &pids)
		vector_push(&first.clocks.processes, (struct process_clock){ *pid, true, true });
	self->is_reading = self->has_read = true;
	take_reading(self, first);
}

void unsampled_read(struct unsampled_recorder *self)
{
	struct pending_clocks next = { CLOCKS_NEXT };

	if (!self->is_reading)
		return;
	balance_plan(&self->balance, false, &next.clocks);
	take_reading(self, next);
}

void unsampled_stop(struct unsampled_recorder *self)
{
	struct pending_clocks last = { CLOCKS_LAST };

	if (!self->is_reading)
		return;
	self->is_reading = false;
	balance_plan(&self->balance, true, &last.clocks);
	take_reading(self, last);
}

static struct thread *row_of(struct unsampled_recorder *self, struct task_id id)
{
	struct thread *thread = id.tid ? tasks_find_thread(self->tasks, id) : NULL;

	if (!thread)
		return tasks_any_thread(self->tasks, id.pid);
	bool adds_row = !tasks_has_record(self->tasks, thread->record) && thread->tid != id.pid;

	if (adds_row && self->thread_rows >= MOST_THREAD_ROWS)
		return tasks_any_thread(self->tasks, id.pid);
	self->thread_rows += adds_row;
	return thread;
}

static void record(struct unsampled_recorder *self, const struct unsampled_time *time)
{
	struct recorder *recorder = self->tasks->recorder;
	uint64_t from = time->from - MIN(time->from, *self->start);
	uint64_t length = time->to - MIN(time->to, *self->start) - from;
	uint64_t parts = MAX(MIN(time->weight / self->sampling.period, length / FINEST_SPACING), 1);
	struct sample_record sample = { .measure = self->sampling.measure };
	struct thread *thread = row_of(self, time->task);

	/*
	 * A process that has left the target's cgroup runs on, and the kernel no longer samples it.
	 */
	if (self->tasks->target->cgroup)
		task_cgroup_doubt(thread->process);
	sample.stack = recorder_stack(recorder, EMPTY_STACK, self->frame);
	sample.context = tasks_context(self->tasks, thread, CPU_NOT_RECORDED);
	for (uint64_t part = 0; part < parts && sample.context != NO_ID; part++) {
		sample.time = from + length / parts * part + length / parts / 2;
		sample.weight = time->weight / parts + (part ? 0 : time->weight % parts);
		vector_push(&recorder->batch.samples, sample);
	}
}

#define SLEEPS_ON_IDLE_CPUS                                                               \
	"the timer misses the pauses of a virtual machine, and wake-ups on idle CPUs if " \
	"threads sleep very often"
#define RUNS_BRIEFLY                                                                         \
	"threads sleep very often or run only briefly, and their timer misses the switches " \
	"and the last period"
#define ENABLE_WAIT "; --enable wait shows where they sleep"

static bool has_waits(const struct recorder *recorder)
{
	for (uint32_t id = 0; id < intern_count(&recorder->measures); id++) {
		struct measure_record measure;

		memcpy(&measure, intern_get(&recorder->measures, id), sizeof(measure));
		if (measure.is_span)
			return true;
	}
	return false;
}

/* The largest cause of the unsampled time so far, and the way out. */
static const char *cause_of(const struct unsampled_recorder *self)
{
	const struct balance *balance = &self->balance;
	bool is_wait_on = has_waits(self->tasks->recorder);

	if (balance->accounts.lost * balance->period > balance->unsampled / 2)
		return "samples came faster than pitop could take them; a longer "
		       "gpp.sampling_period_ms, or a smaller gfc.stack_copy_kb, gives it less to "
		       "do";
	if (self->tasks->unfollowed.names.count)
		return "the kernel does not let pitop follow a setuid program; sudo pitop -a sees "
		       "it";
	if (balance->timers != TIMERS_OF_THREADS)
		return is_wait_on ? SLEEPS_ON_IDLE_CPUS : SLEEPS_ON_IDLE_CPUS ENABLE_WAIT;
	if (balance->of_short_tasks > balance->unsampled / 2)
		return "threads or processes end before their first or next sample; sudo pitop -a "
		       "samples them";
	if (self->sampling.stops_threads || self->has_handed_over)
		return "ptrace misses threads that run only briefly, or are very many; sudo pitop "
		       "samples them";
	if (self->sampling.user_only)
		return "time in the kernel can be sampled only by root; use sudo, or --backend "
		       "ptrace, which charges it to the code that entered the kernel";
	return is_wait_on ? RUNS_BRIEFLY : RUNS_BRIEFLY ENABLE_WAIT;
}

static void state_cause(struct unsampled_recorder *self)
{
	const char *cause = cause_of(self);

	if (cause != self->cause)
		recorder_fact(self->tasks->recorder, FACT_UNSAMPLED, cause);
	self->cause = cause;
}

static void settle(struct unsampled_recorder *self, const struct pending_clocks *reading)
{
	enum target_kind kind = self->tasks->target->kind;
	uint64_t busy = kind == TARGET_PROCESSES ? BUSY_PERIOD_OF_ATTACHED : BUSY_PERIOD;
	uint64_t before = self->balance.unsampled;
	AUTO_VECTOR unsampled_vector found = { 0 };

	if (reading->place == CLOCKS_FIRST) {
		self->sampling = reading->sampling;
		self->is_open = true;
		self->balance.accounts.by_stops = self->sampling.stops_threads;
		balance_open(&self->balance, &reading->clocks, self->sampling.period,
			     kind == TARGET_SYSTEM     ? TIMERS_OF_SYSTEM :
			     self->sampling.is_per_cpu ? TIMERS_OF_CPUS :
							 TIMERS_OF_THREADS);
	} else {
		self->balance.earliest = *self->start;
		balance_settle(&self->balance, &reading->clocks, reading->place == CLOCKS_LAST,
			       &found);
	}
	/* With nothing unsampled too: the function shows that the time was counted. */
	if (recorder_renew_epoch(self->tasks->recorder, &self->epoch)) {
		self->frame = recorder_unsampled_frame(self->tasks->recorder);
		self->thread_rows = 0;
	}
	vector_for_each(time, &found)
		record(self, time);
	if (found.count)
		state_cause(self);
	if (self->balance.unsampled > before || reading->place == CLOCKS_FIRST)
		self->busy_until = reading->clocks.time + CALM_PERIOD;
	uint64_t period = reading->clocks.time < self->busy_until ? busy : CALM_PERIOD;

	/* On a common beat, so that one waking serves this and a file's next chunk. */
	self->next_reading = MAX(roundup(reading->clocks.time + period / 2, period),
				 reading->clocks.time + PERIOD_PER_COST * self->reading_cost);
	if (reading->place == CLOCKS_LAST) {
		AUTO_FREE char *surplus = text_format(
			"%" PRIu64, (uint64_t)(self->balance.chance_surplus / NS_PER_MS));

		recorder_fact(self->tasks->recorder, FACT_SURPLUS_MS, surplus);
		self->is_open = false;
		balance_free(&self->balance);
	}
}

static bool is_of_another_measure(const struct unsampled_recorder *self, const struct event *event)
{
	return (event->kind == EVENT_SAMPLE && event->sample.measure != self->sampling.measure) ||
	       (event->kind == EVENT_LOSS && event->loss.measure != self->sampling.measure);
}

void unsampled_follow(struct unsampled_recorder *self, const struct event *event)
{
	while (self->pending.count && self->pending.items->clocks.time <= event->time) {
		settle(self, self->pending.items);
		cpu_clocks_free(&self->pending.items->clocks);
		vector_remove(&self->pending, 0);
	}
	self->has_handed_over |= event->kind == EVENT_HANDOVER && event->to_stops;
	if (self->is_open && !is_of_another_measure(self, event))
		accounts_apply(&self->balance.accounts, event);
}

void unsampled_free(struct unsampled_recorder *self)
{
	vector_for_each(reading, &self->pending)
		cpu_clocks_free(&reading->clocks);
	vector_free(&self->pending);
	balance_free(&self->balance);
}
