/* The button and touch sampler, on pipes that carry the kernel's events. */
#include <fcntl.h>
#include <linux/input.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "support/errors.h"
#include "support/fake_host.h"

static int plug_in(int number, const char *name, const char *keys)
{
	const char *path = scratch_path(scratch_text("dev/input/event%d", number));

	scratch_write("dev/input/mice", "");
	scratch_write(scratch_text("sys/class/input/event%d/device/name", number), name);
	scratch_write(scratch_text("sys/class/input/event%d/device/capabilities/key", number),
		      keys);
	cr_assert_eq(mkfifo(path, 0600), 0);
	return open(path, O_RDWR);
}

/* Returns its time, which is in whole microseconds. */
static uint64_t emit(int fd, int type, int code, int value)
{
	uint64_t now = clock_now() / NS_PER_US;
	struct input_event event = { .type = type, .code = code, .value = value };

	event.input_event_sec = now / 1000000;
	event.input_event_usec = now % 1000000;
	cr_assert(file_write_all(fd, &event, sizeof(event)));
	return now * NS_PER_US;
}

static const char *listed(struct fake_host *fake, const char *device)
{
	struct csv table = fake_host_view(fake, "input");
	const char *kinds = "";

	for (size_t row = 0; row < table.row_count; row++)
		if (!strcmp(csv_cell(table, row, "device"), device))
			kinds = scratch_text("%s%s;", kinds, csv_cell(table, row, "kind"));
	return kinds;
}

Test(input, marks_presses_and_never_says_which_key)
{
	struct fake_host *fake = fake_host_new("bup", scratch_folder());
	int keyboard = plug_in(0, "Keyboard\n", "1 fffe\n"), pad = plug_in(1, "Pad\n", "e520 0\n");

	plug_in(2, "Accelerometer\n", "0\n");
	assert_ok(fake_host_start(fake));
	cr_assert_str_eq(fake->detail, "2 devices");
	uint64_t pressed = emit(keyboard, EV_KEY, KEY_A, 1);

	emit(keyboard, EV_KEY, KEY_A, 2);
	emit(keyboard, EV_KEY, KEY_A, 0);
	emit(keyboard, EV_MSC, MSC_SCAN, 1);
	emit(keyboard, EV_KEY, KEY_B, 1);
	emit(pad, EV_KEY, BTN_TOOL_FINGER, 1);
	emit(pad, EV_KEY, BTN_TOUCH, 1);
	emit(pad, EV_ABS, ABS_X, 1);
	emit(pad, EV_KEY, BTN_LEFT, 1);
	assert_ok(fake_host_finish(fake));
	cr_assert_str_eq(listed(fake, "Keyboard"), "key;key;");
	cr_assert_str_eq(listed(fake, "Pad"), "touch;button;");
	const struct track *keys = fake_host_track(fake, "press", "kind", "key");

	cr_assert_eq(keys->points.items[0].time, pressed - fake->start);
	cr_assert_eq(keys->points.items[0].value, keys->points.items[1].value);
}

Test(input, shows_an_overrun_and_skips_the_broken_packet)
{
	struct fake_host *fake = fake_host_new("bup", scratch_folder());
	int keyboard = plug_in(0, "Keyboard\n", "fffe\n");

	assert_ok(fake_host_start(fake));
	emit(keyboard, EV_SYN, SYN_DROPPED, 0);
	emit(keyboard, EV_KEY, KEY_A, 1);
	emit(keyboard, EV_SYN, SYN_REPORT, 0);
	emit(keyboard, EV_KEY, KEY_B, 1);
	assert_ok(fake_host_finish(fake));
	cr_assert_str_eq(listed(fake, "Keyboard"), "lost;key;");
}

Test(input, follows_devices_that_come_and_go)
{
	struct fake_host *fake = fake_host_new("bup", scratch_folder());

	assert_fails(fake_host_start(fake), "no keyboard");
	int first = plug_in(0, "First\n", "fffe\n");

	assert_ok(fake_host_start(fake));
	emit(first, EV_KEY, KEY_A, 1);
	unlink(scratch_path("dev/input/event0"));
	int second = plug_in(0, "Second\n", "fffe\n");

	assert_ok(fake_host_poll(fake));
	cr_assert_str_eq(fake->detail, "1 device");
	emit(first, EV_KEY, KEY_A, 1);
	emit(second, EV_KEY, BTN_RIGHT, 1);
	assert_ok(fake_host_finish(fake));
	cr_assert_str_eq(listed(fake, "First"), "key;");
	cr_assert_str_eq(listed(fake, "Second"), "button;");
}
