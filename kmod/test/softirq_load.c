// SPDX-License-Identifier: GPL-2.0
/* For the guests' tests alone: while it is loaded, a softirq takes a quarter of one CPU. */
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/timekeeping.h>

/* A round period, as real timers have: the sampler must keep out of step with it. */
#define PERIOD_NS (20 * NSEC_PER_MSEC)
#define WORK_NS (PERIOD_NS / 4)

static struct hrtimer timer;

static bool paused;
module_param(paused, bool, 0644);

/* What it has measured of itself: all its work, and the part that broke into no thread. */
static unsigned long worked_ns, worked_idle_ns;
module_param(worked_ns, ulong, 0444);
module_param(worked_idle_ns, ulong, 0444);

static enum hrtimer_restart work_in_softirq(struct hrtimer *self)
{
	u64 start = ktime_get_ns(), spent;
	int turn;

	while ((spent = ktime_get_ns() - start) < WORK_NS && !READ_ONCE(paused))
		for (turn = 0; turn < 10000; turn++)
			barrier();
	worked_ns += spent;
	if (is_idle_task(current))
		worked_idle_ns += spent;
	hrtimer_forward_now(self, ns_to_ktime(PERIOD_NS));
	return HRTIMER_RESTART;
}

static int __init softirq_load_init(void)
{
	hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_SOFT);
	timer.function = work_in_softirq;
	hrtimer_start(&timer, ns_to_ktime(PERIOD_NS), HRTIMER_MODE_REL_SOFT);
	return 0;
}

static void __exit softirq_load_exit(void)
{
	hrtimer_cancel(&timer);
}

module_init(softirq_load_init);
module_exit(softirq_load_exit);

MODULE_DESCRIPTION("A known load for pitop's tests");
MODULE_LICENSE("GPL");
