/* The contract of a capture, on made-up memory, and the table of plans. */
#include <criterion/criterion.h>

#include "base/memory.h"
#include "capture/plans.h"
#include "capture/run.h"
#include "sampling/event_payload.h"

#define START 0x1000

static const char text[CAPTURE_LONGEST_COPY + 1] = "eleven long";

static bool read_text(UNUSED struct capture_memory *self, uint64_t address, void *to, size_t size)
{
	return address - START <= sizeof(text) && size <= sizeof(text) - (address - START) &&
	       memcpy(to, text + (address - START), size);
}

/* What an earlier sample left must not show. */
static struct capture_run *used_run(void)
{
	static struct capture_memory memory = { read_text };
	static struct capture_run run;

	memset(run.words, 0xff, sizeof(run.words));
	run.memory = &memory;
	return &run;
}

Test(capture, pads_a_copy_with_zeros_and_keeps_nothing_of_one_that_fails)
{
	struct capture_run *run = used_run();
	__u64 word = 1;

	cr_assert(capture_copy(run, START, 9));
	cr_assert(!capture_copy(run, START - 1, 8));
	cr_assert(!read_user(run, &word, UINT64_MAX, sizeof(word)) && !word);
	cr_assert(run->size == 16 && !run->is_cut);
	cr_assert_arr_eq(run->words, "eleven lo\0\0\0\0\0\0", 16);
	cr_assert(!capture_copy(run, START, CAPTURE_LONGEST_COPY + 1) && run->is_cut);
}

Test(capture, is_cut_exactly_where_its_room_ends)
{
	struct capture_run *run = used_run();

	for (size_t i = 0; i < CAPTURE_MOST_BYTES / 8; i++)
		cr_assert_eq(*capture_add(run, __u32), 0);
	cr_assert(!run->is_cut);
	cr_assert(!capture_add(run, __u32) && run->is_cut && run->size == CAPTURE_MOST_BYTES);
	cr_assert_null(capture_item(run, __u64, CAPTURE_MOST_BYTES));
}

Test(capture, travels_with_its_sample)
{
	struct capture_run *run = used_run();
	struct event event = { EVENT_SAMPLE, .sample.captured = (const void *)&run->label };

	capture_copy(run, START, 6);
	AUTO_FREE void *room = memory_zeroed(1, event_payload_size(&event));

	event_move_payload(&event, room);
	used_run();
	cr_assert_eq(event.sample.captured->size, 8);
	cr_assert_str_eq((const char *)event.sample.captured->words, "eleven");
}

static uint32_t versions_by_pid[4];

static void copy_version(UNUSED struct plan_watcher *self, uint32_t pid,
			 const struct capture_plan *plan)
{
	versions_by_pid[pid] = plan ? plan->label.version : 0;
}

Test(capture, a_watcher_has_the_plans_from_before_it_and_each_change)
{
	struct plan_watcher watcher = { copy_version };
	struct capture_plans plans = { 0 };

	for (uint32_t pid = 1; pid <= 3; pid++)
		capture_plans_set(&plans, pid, &(struct capture_plan){ { 1, 10 * pid } });
	capture_plans_watch(&plans, &watcher);
	capture_plans_set(&plans, 1, NULL);
	capture_plans_set(&plans, 2, &(struct capture_plan){ { 1, 21 } });
	capture_plans_unwatch(&plans, &watcher);
	capture_plans_set(&plans, 2, NULL);
	cr_assert_arr_eq(versions_by_pid, ((uint32_t[]){ 0, 0, 21, 30 }), sizeof(versions_by_pid));
	cr_assert(!capture_plans_find(&plans, 1) && !capture_plans_find(&plans, 2));
	cr_assert_eq(capture_plans_find(&plans, 3)->label.version, 30);
	capture_plans_free(&plans);
}
