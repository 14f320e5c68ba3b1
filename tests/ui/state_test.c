#include <criterion/criterion.h>

#include "base/clock.h"
#include "support/scratch.h"
#include "ui/state/output_log.h"
#include "ui/state/time_window.h"

#define SECONDS(count) ((uint64_t)((count)*NS_PER_SECOND))
#define assert_interval(window, first, last) \
	cr_assert((window).interval.from == SECONDS(first) && (window).interval.to == SECONDS(last))

Test(time_window, follows_pauses_moves_and_returns)
{
	struct time_window window;

	time_window_init(&window);
	time_window_update(&window, SECONDS(20), TIME_NEVER, true, 100);
	assert_interval(window, 15, 20);
	time_window_request(&window, REQUEST_PAUSE);
	time_window_update(&window, SECONDS(30), TIME_NEVER, true, 100);
	assert_interval(window, 15, 20);
	time_window_request(&window, REQUEST_EARLIER);
	assert_interval(window, 13.75, 18.75);
	time_window_request(&window, REQUEST_NARROW);
	assert_interval(window, 15.25, 17.25);
	time_window_request(&window, REQUEST_LIVE);
	time_window_request(&window, REQUEST_WIDEN);
	assert_interval(window, 20, 30);
	time_window_update(&window, SECONDS(31), TIME_NEVER, false, 100);
	assert_interval(window, 0, 31);
}

Test(time_window, keeps_its_interval_in_the_run_and_in_view_whatever_the_keys)
{
	struct time_window window;
	unsigned int seed = 3;

	for (int run = 0; run < 200; run++) {
		uint64_t end = 0;

		time_window_init(&window);
		for (int step = 0; step < 300; step++) {
			bool live = step < 200;

			end += live ? rand_r(&seed) % (1U << run % 31) : 0;
			time_window_update(&window, end, TIME_NEVER, live, 1 + rand_r(&seed) % 200);
			time_window_request(&window, rand_r(&seed) % REQUEST_COUNT);
			cr_assert(window.view.from <= window.interval.from &&
					  window.interval.from <= window.interval.to &&
					  window.interval.to <= MIN(end, window.view.to) &&
					  window.view.from < window.view.to,
				  "run %d, step %d", run, step);
		}
	}
}

Test(output_log, keeps_the_text_and_drops_what_would_move_the_cursor)
{
	static const char written[] =
		"\033]0;title\a\033[1;31mred\033[0m\tx\r\n10%\r99%\r\n\033(Bun\033";
	struct output_log log = { 0 };

	for (size_t i = 0; written[i]; i++)
		output_log_add(&log, written + i, 1);
	cr_assert_eq(output_log_count(&log), 3);
	cr_assert_str_eq(scratch_keep(output_log_line(&log, 0)), "red     x");
	cr_assert_str_eq(scratch_keep(output_log_line(&log, 1)), "99%");
	cr_assert_str_eq(scratch_keep(output_log_line(&log, 2)), "un");
	output_log_free(&log);
}

Test(keys, are_each_bound_once_and_explained_in_the_manual)
{
	const char *manual = scratch_read("man/pitop.1", NULL);

	for (enum request request = 0; request < REQUEST_COUNT; request++) {
		const struct binding *binding = &bindings[request];

		array_for_each(key, binding->keys)
			cr_assert(!*key || request == REQUEST_CLEAR /* in fields only */ ||
				  keys_request((struct input){ *key }) == request);
		cr_assert(!binding->help || strstr(manual, binding->help), "%s", binding->help);
	}
}
