/* A key from QEMU's monitor, through the guest's keyboard driver, to the live timeline. */
#include <criterion/criterion.h>

#include "support/report.h"
#include "support/terminal.h"
#include "vm/support/guest.h"

/* The same sign marks a sorted column, but in a line that starts with a frame. */
#define MARK "^ .*▴"

static void check_key_press(const char *backend, const char *source)
{
	terminal_start(100, 30, "pitop -- sleep 1000");
	terminal_await("Profiling.* %s", backend);
	terminal_keys("0");
	terminal_await("Whole run");
	terminal_await_gone(MARK);
	guest_send_key("a");
	terminal_await(MARK);

	terminal_keys("s");
	terminal_await("✓ Button and touch sampler +%s", source);
	terminal_keys("Escape");
	terminal_await_gone("Button and touch sampler");

	terminal_keys("w");
	terminal_await("Saved");
	terminal_keys("q q");
	terminal_await("exit status 0");
	struct csv presses = report("pitop_1.pitop --view input");
	double time = csv_sum(presses, "time_s");

	cr_assert_str_eq(summary_text("pitop_1.pitop", "backend"), backend);
	cr_assert_eq(presses.row_count, 1, "%s", presses.text);
	cr_assert_str_eq(csv_cell(presses, 0, "kind"), "key");
	cr_assert_str_eq(csv_cell(presses, 0, "device"), "AT Translated Set 2 keyboard");
	cr_assert(time > 0 && time < summary_number("pitop_1.pitop", "duration_s"));
}

Test(input, a_key_is_a_mark_through_the_module)
{
	check_key_press("module", "[0-9]+ devices?, through the kernel module");
}

Test(input, a_key_is_a_mark_without_the_module, .init = guest_unload_module,
     .fini = guest_load_module)
{
	check_key_press("perf", "[0-9]+ devices? +│");
}
