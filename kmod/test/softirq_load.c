// SPDX-License-Identifier: GPL-2.0
/* For the guests' tests alone: while it is loaded, a softirq takes a quarter of one CPU. */
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/timekeeping.h>

/* A round period, as real timers have: the sampler must keep out of step with it. */
#define PERIOD_NS (20 * NSEC_PER_MSEC)
#define WORK_NS (PERIOD_NS / 4)

static struct hrtimer timer;

static enum hrtimer_restart work_in_softirq(struct hrtimer *self)
{
	u64 end = ktime_get_ns() + WORK_NS;
	int turn;

	while (ktime_get_ns() < end)
		for (turn = 0; turn < 10000; turn++)
			barrier();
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
