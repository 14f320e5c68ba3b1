// SPDX-License-Identifier: GPL-2.0
/* For the guests' tests alone: while it is loaded, a softirq takes a quarter of one CPU. */
#include <linux/module.h>
#include <linux/timekeeping.h>
#include <linux/timer.h>

#define PERIOD_MS 20
#define WORK_MS 5

static struct timer_list timer;

static void work_in_softirq(struct timer_list *self)
{
	u64 end = ktime_get_ns() + WORK_MS * NSEC_PER_MSEC;
	int turn;

	while (ktime_get_ns() < end)
		for (turn = 0; turn < 10000; turn++)
			barrier();
	mod_timer(self, self->expires + msecs_to_jiffies(PERIOD_MS));
}

static int __init softirq_load_init(void)
{
	timer_setup(&timer, work_in_softirq, 0);
	mod_timer(&timer, jiffies + msecs_to_jiffies(PERIOD_MS));
	return 0;
}

static void __exit softirq_load_exit(void)
{
	del_timer_sync(&timer);
}

module_init(softirq_load_init);
module_exit(softirq_load_exit);

MODULE_DESCRIPTION("A known load for pitop's tests");
MODULE_LICENSE("GPL");
