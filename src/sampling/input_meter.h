/* Tells when a key, a button or a touch came, and never which. A back end opens it. */
#pragma once

#include "base/error.h"

#define INPUT_NO_DEVICE "this machine has no keyboard, mouse or touch device"

/* Its texts are valid only during the call that it is handed to. */
struct press {
	uint64_t time;
	const char *kind;   /* "key", "button" or "touch"; NULL where some presses were lost */
	const char *device; /* untrusted; NULL if it is not known */
};

struct press_sink {
	void (*accept)(struct press_sink *self, const struct press *press);
};

struct input_meter {
	/* Hands over the presses since the last time, and brings the detail up to date. */
	void (*take)(struct input_meter *self, struct press_sink *sink, bool last);
	void (*free)(struct input_meter *self);
	char detail[96];
};

/* Sets the detail: the number of devices, and the remark after it. */
void input_meter_describe(struct input_meter *meter, size_t device_count, const char *remark);

/* Of the device with this folder in /sys. One that does not say is taken to have some. */
bool input_device_has_keys(const char *folder);
