#include "sampling/input_meter.h"

#include <stdio.h>

#include "base/file.h"

void input_meter_describe(struct input_meter *meter, size_t device_count, const char *remark)
{
	snprintf(meter->detail, sizeof(meter->detail), "%zu device%s%s", device_count,
		 device_count == 1 ? "" : "s", remark);
}

bool input_device_has_keys(const char *folder)
{
	AUTO_FREE char *keys = file_read_text("%s/capabilities/key", folder);

	return !keys || keys[strspn(keys, "0 ")];
}
