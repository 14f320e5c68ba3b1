/* The arithmetic of hardware counters, on readings in the kernel's format. */
#include "sampling/counter.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <unistd.h>

#include "base/clock.h"
#include "support/errors.h"
#include "support/fake_host.h"

#define MS NS_PER_MS

static struct counter_step advance(struct counter_group *group, bool can_scale,
				   const struct counter_reading *readings)
{
	struct counter_step step = { 0 };

	counter_group_advance(group, readings, can_scale, &step);
	return step;
}

#define ADVANCE(group, can_scale, ...) \
	advance(group, can_scale, (struct counter_reading[]){ __VA_ARGS__ })

#define assert_step(call, expected_count, expected_enabled, expected_missed) \
	do {                                                                 \
		struct counter_step step = call;                             \
		cr_assert_eq(step.count, expected_count);                    \
		cr_assert_eq(step.enabled, expected_enabled);                \
		cr_assert_eq(step.missed, expected_missed);                  \
	} while (0)

Test(counter, scales_each_step_by_its_own_share_of_the_hardware)
{
	struct counter_group group = { .fd_count = 1 };

	assert_step(ADVANCE(&group, true, { 1000, 10 * MS, 10 * MS }), 1000, 10 * MS, 0);
	assert_step(ADVANCE(&group, true, { 1500, 30 * MS, 15 * MS }), 2000, 20 * MS, 15 * MS);
	assert_step(ADVANCE(&group, true, { 1507, 31 * MS, 16 * MS }), 7, MS, 0);
	/* The thread slept. */
	assert_step(ADVANCE(&group, true, { 1507, 31 * MS, 16 * MS }), 0, 0, 0);
	cr_assert_not(group.starved);
}

Test(counter, carries_time_without_a_counter_into_the_next_step)
{
	struct counter_group group = { .fd_count = 1 };

	assert_step(ADVANCE(&group, true, { 0, 10 * MS, 0 }), 0, 0, 0);
	cr_assert(group.starved);
	assert_step(ADVANCE(&group, true, { 100, 20 * MS, 5 * MS }), 400, 20 * MS, 15 * MS);
	cr_assert_not(group.starved);
}

Test(counter, scales_large_counts_without_overflow)
{
	struct counter_group group = { .fd_count = 1 };
	uint64_t hour = 3600 * NS_PER_SECOND;

	assert_step(ADVANCE(&group, true, { 1ULL << 50, 2 * hour, hour }), 1ULL << 51, 2 * hour,
		    hour);
}

Test(counter, sums_two_kinds_of_core_and_scales_only_what_neither_counted)
{
	struct counter_group group = { .fd_count = 2 };

	/* 70 ms on one kind and 30 on the other; the second was read 5 us later. */
	assert_step(ADVANCE(&group, true, { 7000, 100 * MS, 70 * MS },
			    { 1000, 100 * MS + 5000, 30 * MS }),
		    8000, 100 * MS, 0);
	assert_step(ADVANCE(&group, true, { 9000, 200 * MS + 5000, 100 * MS },
			    { 2000, 200 * MS + 5000, 50 * MS }),
		    6000, 100 * MS, 50 * MS);
}

Test(counter, invents_nothing_for_a_kind_of_core_that_lacks_the_event)
{
	struct counter_group group = { .fd_count = 1 };

	assert_step(ADVANCE(&group, false, { 7000, 100 * MS, 70 * MS }), 7000, 70 * MS, 0);
	assert_step(ADVANCE(&group, false, { 7000, 200 * MS, 70 * MS }), 0, 0, 0);
}

/* One reading of a quarter of a second. */
static void write_point(struct fake_host *fake, const char *name, const char *counter,
			const char *event, int quarter, int64_t value)
{
	struct series_description series = { name,
					     "",
					     SERIES_AMOUNT,
					     { { "counter", counter },
					       { "event", event },
					       { "title",
						 scratch_text("%s %s", counter, event) } } };
	const struct sampler_host_operations *host = fake->host.operations;

	host->point(&fake->host, host->series(&fake->host, &series),
		    fake->start + 250 * MS * quarter, 250 * MS, value);
}

Test(counter, view_has_rates_ratios_mips_and_clock)
{
	struct fake_host *fake = fake_host_new("pec", "");

	for (int quarter = 1; quarter <= 2; quarter++) {
		write_point(fake, "count", "perfcounter1", "instructions", quarter,
			    quarter * 300000000LL);
		write_point(fake, "count", "cycles", "cycles", quarter, 300000000);
		write_point(fake, "enabled", "cycles", "cycles", quarter, 100 * MS);
	}
	write_point(fake, "count", "perfcounter2", "branches", 1, 60000000);
	write_point(fake, "count", "perfcounter2", "cache-misses", 2, 150);
	write_point(fake, "enabled", "perfcounter2", "cache-misses", 2, 100 * MS);
	write_point(fake, "missed", "perfcounter2", "cache-misses", 2, 25 * MS);
	struct csv view = fake_host_view(fake, "counters");

	cr_assert_eq(view.row_count, 4);
	cr_assert_eq(csv_number(view, "event", "instructions", "sum"), 900e6);
	cr_assert_eq(csv_number(view, "event", "instructions", "per_ms"), 1.8e6);
	cr_assert_eq(csv_number(view, "event", "instructions", "min"), 1.2e6);
	cr_assert_eq(csv_number(view, "event", "instructions", "max"), 2.4e6);
	cr_assert_eq(csv_number(view, "event", "instructions", "mips"), 1800);
	cr_assert_eq(csv_number(view, "event", "instructions", "per_cycle"), 1.5);
	cr_assert_eq(csv_number(view, "event", "cycles", "clock_mhz"), 3000);
	/* Only over the time in which both were counted. */
	assert_near(csv_number(view, "event", "branches", "per_other"), 0.2, 1e-9);
	assert_near(csv_number(view, "event", "cache-misses", "per_cycle"), 5e-7, 1e-12);
	/* The other counter has counted two events, which cannot be added. */
	cr_assert_str_eq(csv_cell(view, 0, "per_other"), "");
	cr_assert_eq(csv_number(view, "event", "cache-misses", "counted_pct"), 75);
	cr_assert_str_eq(csv_text(view, "event", "cache-misses", "note"), "scaled");
}

/* A unit that the kernel can really count on: its event 0 is the software clock. */
static void write_uncore_box(const char *name)
{
	const char *folder = scratch_text("sys/bus/event_source/devices/%s", name);

	scratch_write(scratch_text("%s/type", folder), scratch_text("%d\n", PERF_TYPE_SOFTWARE));
	scratch_write(scratch_text("%s/cpumask", folder), scratch_text("%d\n", sched_getcpu()));
	scratch_write(scratch_text("%s/format/event", folder), "config:0-7\n");
	scratch_write(scratch_text("%s/events/ticks", folder), "event=0\n");
	scratch_write(scratch_text("%s/events/ticks.scale", folder), "1e-6\n");
	scratch_write(scratch_text("%s/events/ticks.unit", folder), "millis\n");
}

Test(counter, sums_the_boxes_of_an_uncore_unit_for_the_whole_system)
{
	require_right(RIGHT_SYSTEM);
	struct fake_host *fake = fake_host_new("l2i", scratch_folder());
	uint32_t pid = getpid();

	write_uncore_box("uncore_imc_0");
	write_uncore_box("uncore_imc_1");
	fake->target = (struct target){ TARGET_PROCESSES, { &pid, 1 } };
	put_setting(&fake->settings, "l2i.intercperfcounter1", "imc/ticks/");
	assert_ok(fake_host_start(fake));
	uint64_t started = clock_now();

	usleep(50000);
	double least = (double)(clock_now() - started);

	assert_ok(fake_host_finish(fake));
	double most = (double)(clock_now() - fake->start);
	struct csv view = fake_host_view(fake, "counters");
	double sum = csv_number(view, "counter", "intercperfcounter1", "sum");

	/* Each box counts the time that passes, although the target slept. */
	cr_assert(sum > 2 * least * 0.99 && sum < 2 * most * 1.01, "%s", view.text);
	cr_assert_str_eq(csv_text(view, "counter", "intercperfcounter1", "scope"), "system");
	assert_near(csv_number(view, "counter", "intercperfcounter1", "note"), sum / 1e6, 0.1);
}
