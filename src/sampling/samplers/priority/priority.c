/* Thread priorities: policy, nice and real-time priority. */
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "sampling/samplers/common/watch.h"
#include "sampling/samplers/samplers.h"
#include "sampling/scheduling.h"

enum {
	NICE,
	POLICY,
	REALTIME_PRIORITY
};

static const struct series_description thread_series[] = {
	[NICE] = { "nice" },
	[POLICY] = { "policy" },
	[REALTIME_PRIORITY] = { "realtime_priority" },
};

struct priority {
	struct sampler sampler;
	struct watch watch;
	struct level unusual;
};

static int64_t value_of(const struct watched *thread, size_t level)
{
	return thread->levels[level].open ? thread->levels[level].value : 0;
}

/* One system call tells that nothing has changed, at a small part of the cost of reading /proc. */
static bool is_unchanged(const struct watch *watch, const struct watched *thread)
{
	struct scheduling now = { 0 };

	return !*watch->sampler->host->root && thread->levels[NICE].open && !thread->renamed &&
	       !syscall(SYS_sched_getattr, thread->id.tid, &now, sizeof(now), 0) &&
	       now.policy == value_of(thread, POLICY) && now.nice == value_of(thread, NICE) &&
	       now.realtime_priority == value_of(thread, REALTIME_PRIORITY);
}

static enum look_result look(struct watch *watch, struct watched *thread, UNUSED bool last)
{
	struct proc_stat stat;

	if (is_unchanged(watch, thread))
		return LOOK_STEADY;
	if (!proc_read_stat(watch->sampler->host->root, thread->id, &stat))
		return LOOK_GONE;
	int64_t values[] = { stat.nice, stat.policy, stat.realtime_priority };

	watch_identify(watch, thread, &stat);
	/* Nearly all threads have 0 for the other two, which a missing series stands for. */
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		if (i == NICE || values[i] || thread->levels[i].open)
			watch_set(watch, thread, i, &thread_series[i], values[i]);
	/* A zombie still tells what it ended with. */
	return thread->exited || strchr("ZX", stat.state) ? LOOK_GONE : LOOK_STEADY;
}

static struct error *priority_start(struct sampler *self)
{
	struct priority *priority = container_of(self, struct priority, sampler);

	priority->watch = watch_make(self, true, look);
	sampler_describe(self, "/proc, every %llu ms", priority->watch.period / NS_PER_MS);
	return NULL;
}

static struct error *priority_poll(struct sampler *self, enum poll_reason reason)
{
	static const struct series_description unusual = { "unusual", "threads" };
	struct priority *priority = container_of(self, struct priority, sampler);
	const struct target *target = self->host->target;
	bool last = reason != POLL_DUE;
	int64_t count = 0;

	/* By now the target no longer lists a command that has ended. */
	if (reason == POLL_LAST && target->exited)
		watch_notice(&priority->watch, &(struct event){ EVENT_EXEC, target->command_pid,
								target->command_pid, clock_now() });
	watch_poll(&priority->watch, last);
	vector_for_each(thread, &priority->watch.tasks)
		count += value_of(thread, NICE) || value_of(thread, POLICY) != SCHED_OTHER;
	if (!last)
		level_set(self, &priority->unusual, &unusual, clock_now(), count);
	return NULL;
}

static void priority_on_event(struct sampler *self, const struct event *event)
{
	watch_notice(&container_of(self, struct priority, sampler)->watch, event);
}

static void priority_stop(struct sampler *self)
{
	watch_free(&container_of(self, struct priority, sampler)->watch);
}

extern const struct track_view priorities_view;

const struct sampler_type priority_sampler = {
	.id = "pri",
	.name = "Priority sampler",
	.summary = "Reads each thread's scheduling policy and priority.",
	.about = "How the scheduler ranks each thread: its policy, nice value and real-time "
		 "priority.",
	.source = "Each thread's stat file in /proc, once a period and more often while the thread "
		  "is young.",
	.cost = "One system call for each thread and period. Only changes are stored.",
	.needs = "Nothing.",
	.on_by_default = true,
	.options = { READING_PERIOD("pri", "3000") },
	.views = { &priorities_view },
	.events = ON_TASKS,
	.size = sizeof(struct priority),
	.start = priority_start,
	.poll = priority_poll,
	.on_event = priority_on_event,
	.stop = priority_stop,
};
