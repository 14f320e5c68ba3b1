/* Presses, from a device that the test makes. */
#include <fcntl.h>
#include <linux/uinput.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "vm/kernel/session.h"
#include "vm/kernel/workload.h"

#define DEVICE_NAME "Test panel"

static const uint16_t codes[] = { KEY_F13, KEY_F14, BTN_LEFT, BTN_TOOL_FINGER, BTN_TOUCH };

static int make_device(void)
{
	int fd = open("/dev/uinput", O_WRONLY | O_CLOEXEC);

	cr_assert(fd >= 0 && !ioctl(fd, UI_SET_EVBIT, EV_KEY));
	array_for_each(code, codes)
		cr_assert(!ioctl(fd, UI_SET_KEYBIT, *code));
	cr_assert(!ioctl(fd, UI_DEV_SETUP, &(struct uinput_setup){ .name = DEVICE_NAME }));
	cr_assert(!ioctl(fd, UI_DEV_CREATE));
	return fd;
}

/* Down, a repeat, and up. */
static void press(int device, uint16_t code)
{
	static const int values[] = { 1, 2, 0 };

	array_for_each(value, values) {
		struct input_event events[] = { { .type = EV_KEY, .code = code, .value = *value },
						{ .type = EV_SYN, .code = SYN_REPORT } };

		cr_assert(file_write_all(device, events, sizeof(events)));
	}
}

Test(input, gives_the_kind_and_the_device_and_never_the_key, .timeout = 600)
{
	static const uint32_t kinds[] = { PITOP_INPUT_KEY, PITOP_INPUT_KEY, PITOP_INPUT_BUTTON,
					  PITOP_INPUT_TOUCH };
	struct device_session session = start_input();
	int device = make_device();
	uint64_t earlier = clock_now();

	run_on_cpu(0);
	array_for_each(code, codes)
		press(device, *code);
	assert_count(poll(&(struct pollfd){ session.fd, POLLIN }, 1, 0), 1);
	file_close(&device);
	stop_and_drain(&session);
	assert_count(session.presses.count, ARRAY_SIZE(kinds));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const struct pitop_input_record *record = &session.presses.items[i];
		const struct pitop_input_record all_there_is = {
			{ .type = PITOP_RECORD_INPUT, .size = sizeof(*record) },
			.kind = kinds[i],
			.device = DEVICE_NAME,
			.origin.time = record->origin.time,
		};

		cr_assert_arr_eq(record, &all_there_is, sizeof(*record));
		cr_assert(record->origin.time > earlier && record->origin.time < clock_now());
		earlier = record->origin.time;
	}
	end_session(&session);
}
