// SPDX-License-Identifier: GPL-2.0
#include "trigger.h"

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "target.h"

#define ALL_EXCLUSIONS                                                          \
	(PITOP_EXCLUDE_USER | PITOP_EXCLUDE_KERNEL | PITOP_EXCLUDE_HYPERVISOR | \
	 PITOP_EXCLUDE_HOST | PITOP_EXCLUDE_GUEST)

#define ANY_CPU (-1)

struct member {
	struct list_head link;
	struct perf_event *event; /* NULL on a CPU that has not been online, or has refused */
	int cpu;
	unsigned long arrival; /* which of the CPU's stays online it was made in; 0 for none */
};

static DEFINE_PER_CPU(unsigned long, returns_online);
static DEFINE_MUTEX(followers_lock); /* taken before the lock of any events */
static LIST_HEAD(followers);
static enum cpuhp_state hotplug_state;

static bool is_usable(struct perf_event *event)
{
	const char *name = event->pmu->name ?: "";

	/* These point into the reader's memory, so inheriting one would make a fork() fail. */
	if (!strcmp(name, "kprobe") || !strcmp(name, "uprobe"))
		return false;
	/* perf_event_open() checks this for its own events. */
	return !is_sampling_event(event) || !(event->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT);
}

static struct perf_event *create_event(struct pitop_events *events, int cpu,
				       struct task_struct *thread)
{
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&events->attributes, cpu, thread, events->handler,
						 events);
	if (IS_ERR(event) || is_usable(event))
		return event;
	perf_event_release_kernel(event);
	return ERR_PTR(-EOPNOTSUPP);
}

static void add_reading(struct perf_event *event, struct pitop_reading *sum)
{
	u64 enabled, running;

	sum->value += perf_event_read_value(event, &enabled, &running);
	sum->enabled += enabled;
	sum->running += running;
}

static struct member *add_member(struct pitop_events *events, int cpu)
{
	struct member *member = kzalloc(sizeof(*member), GFP_KERNEL);

	if (member) {
		member->cpu = cpu;
		list_add_tail(&member->link, &events->members);
	}
	return member;
}

static unsigned long latest_arrival(int cpu)
{
	return 1 + READ_ONCE(per_cpu(returns_online, cpu));
}

/* perf switches a CPU's events off for good when it goes offline. */
static int renew_on_cpu(struct pitop_events *events, struct member *member)
{
	unsigned long arrival = latest_arrival(member->cpu);
	struct perf_event *event;

	if (member->arrival == arrival || !cpu_online(member->cpu))
		return 0;
	member->arrival = arrival;
	if (member->event) {
		add_reading(member->event, &events->retired);
		perf_event_release_kernel(member->event);
		member->event = NULL;
	}
	event = create_event(events, member->cpu, NULL);
	if (!IS_ERR(event)) {
		member->event = event;
		return 0;
	}
	/* A CPU on its way down or up gets another try when it has arrived. */
	if (!cpu_active(member->cpu) || latest_arrival(member->cpu) != arrival) {
		member->arrival = 0;
		return 0;
	}
	return PTR_ERR(event);
}

static void renew_followers(struct work_struct *work)
{
	struct pitop_events *events;
	struct member *member;

	/* Waits until the CPU has arrived, since no further try would follow this one. */
	cpus_read_lock();
	cpus_read_unlock();
	mutex_lock(&followers_lock);
	list_for_each_entry(events, &followers, link) {
		mutex_lock(&events->lock);
		list_for_each_entry(member, &events->members, link)
			if (renew_on_cpu(events, member))
				atomic64_inc(events->unwatched);
		mutex_unlock(&events->lock);
	}
	mutex_unlock(&followers_lock);
}

static DECLARE_WORK(renewal, renew_followers);

/* Making an event can take the hotplug lock, which is held here, so that is left to a worker. */
static int on_cpu_online(unsigned int cpu)
{
	WRITE_ONCE(per_cpu(returns_online, cpu), per_cpu(returns_online, cpu) + 1);
	schedule_work(&renewal);
	return 0;
}

static int add_cpus(struct pitop_events *events, const struct pitop_selection *selection)
{
	cpumask_var_t cpus;
	int error = 0;
	u32 i, cpu;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	for (i = 0; i < selection->id_count; i++)
		cpumask_set_cpu(selection->ids[i], cpus);
	if (!selection->id_count)
		cpumask_copy(cpus, cpu_possible_mask);
	for_each_cpu(cpu, cpus)
		if (!add_member(events, cpu))
			error = -ENOMEM;
	free_cpumask_var(cpus);
	return error;
}

static int open_on_cpus(struct pitop_events *events, const struct pitop_selection *selection)
{
	struct member *member;
	bool any = false;
	int error = add_cpus(events, selection);

	if (error)
		return error;
	/* The worker waits meanwhile, and then sees to any CPU that has come since. */
	mutex_lock(&followers_lock);
	list_for_each_entry(member, &events->members, link) {
		error = renew_on_cpu(events, member);
		if (error)
			break;
		any |= !!member->event;
	}
	if (!error && !any && events->attributes.sample_period)
		error = -ENODEV;
	if (!error)
		list_add(&events->link, &followers);
	mutex_unlock(&followers_lock);
	return error;
}

static bool context_has(struct perf_event_context *context, const struct pitop_events *events)
{
	struct perf_event *event;

	list_for_each_entry_rcu(event, &context->event_list, event_entry)
		if (event->overflow_handler_context == events)
			return true;
	return false;
}

/* A thread that started while its siblings were being attached may have inherited the event. */
static bool thread_has(struct task_struct *thread, const struct pitop_events *events)
{
	struct perf_event_context *context;
	bool found = false;
	int i;

	rcu_read_lock();
	for (i = 0; i < PITOP_PERF_CONTEXTS && !found; i++) {
		/* Related threads swap contexts, and the other may be emptying this one to end. */
		do {
			context = pitop_perf_context(thread, i);
			found = context && context_has(context, events);
		} while (!found && context != pitop_perf_context(thread, i));
	}
	rcu_read_unlock();
	return found;
}

static int attach_thread(struct task_struct *thread, void *context)
{
	struct pitop_events *events = context;
	struct perf_event *event;
	struct member *member;

	if (thread_has(thread, events))
		return -EEXIST;
	event = create_event(events, ANY_CPU, thread);
	if (IS_ERR(event))
		return PTR_ERR(event);
	member = add_member(events, ANY_CPU);
	if (!member) {
		perf_event_release_kernel(event);
		return -ENOMEM;
	}
	member->event = event;
	return 0;
}

static void set_attributes(struct perf_event_attr *attributes, const struct pitop_trigger *trigger,
			   u32 target_kind)
{
	attributes->size = sizeof(*attributes);
	attributes->type = trigger->type;
	attributes->config = trigger->config;
	attributes->config1 = trigger->config1;
	attributes->config2 = trigger->config2;
	attributes->exclude_user = !!(trigger->exclusions & PITOP_EXCLUDE_USER);
	attributes->exclude_kernel = !!(trigger->exclusions & PITOP_EXCLUDE_KERNEL);
	attributes->exclude_hv = !!(trigger->exclusions & PITOP_EXCLUDE_HYPERVISOR);
	attributes->exclude_host = !!(trigger->exclusions & PITOP_EXCLUDE_HOST);
	attributes->exclude_guest = !!(trigger->exclusions & PITOP_EXCLUDE_GUEST);
	attributes->inherit = target_kind != PITOP_TARGET_SYSTEM;
	attributes->disabled = target_kind == PITOP_TARGET_COMMAND;
	attributes->enable_on_exec = target_kind == PITOP_TARGET_COMMAND;
}

int pitop_events_open(struct pitop_events *events, const struct pitop_trigger *trigger,
		      const struct pitop_target *target, struct pid_namespace *namespace)
{
	struct pitop_selection selection;
	int error;

	if (trigger->type == PERF_TYPE_BREAKPOINT || trigger->exclusions & ~ALL_EXCLUSIONS ||
	    trigger->reserved)
		return -EINVAL;
	error = pitop_selection_init(&selection, target, namespace);
	if (error)
		return error;
	set_attributes(&events->attributes, trigger, selection.kind);
	mutex_init(&events->lock);
	INIT_LIST_HEAD(&events->members);
	INIT_LIST_HEAD(&events->link);
	if (selection.kind == PITOP_TARGET_SYSTEM)
		error = open_on_cpus(events, &selection);
	else
		error = pitop_selection_attach(&selection, attach_thread, events);
	pitop_selection_free(&selection);
	if (error)
		pitop_events_close(events);
	return error;
}

void pitop_events_close(struct pitop_events *events)
{
	struct member *member, *next;

	mutex_lock(&followers_lock);
	list_del(&events->link);
	mutex_unlock(&followers_lock);
	list_for_each_entry_safe(member, next, &events->members, link) {
		if (member->event)
			perf_event_release_kernel(member->event);
		kfree(member);
		cond_resched();
	}
	/* A software event or a tracepoint may have been on its way to the handler. */
	if (events->attributes.sample_period)
		tracepoint_synchronize_unregister();
	mutex_destroy(&events->lock);
}

void pitop_events_read(struct pitop_events *events, struct pitop_reading *reading)
{
	struct member *member;

	mutex_lock(&events->lock);
	*reading = events->retired;
	list_for_each_entry(member, &events->members, link) {
		if (member->event)
			add_reading(member->event, reading);
		cond_resched();
	}
	mutex_unlock(&events->lock);
}

int pitop_triggers_init(void)
{
	int state =
		cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "pitop:online", on_cpu_online, NULL);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void pitop_triggers_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	cancel_work_sync(&renewal);
}
