/* Presses from the module's input handler. Which key it was never leaves the kernel. */
#include <errno.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/file.h"
#include "sampling/sources/module/module.h"
#include "sampling/sources/module/rings.h"

/* About 500 presses on each CPU. */
#define RING_SIZE PITOP_SMALLEST_RING

struct module_input {
	struct input_meter meter;
	const char *root;
	struct module_rings rings;
	uint64_t lost;
};

static size_t count_devices(struct module_input *self)
{
	AUTO_TEXT_LIST text_list folders = { 0 };
	size_t count = 0;

	file_list_matches(&folders, "%s/sys/class/input/input*", self->root);
	vector_for_each(folder, &folders)
		count += input_device_has_keys(*folder);
	input_meter_describe(&self->meter, count, ", through the kernel module's input handler");
	return count;
}

static void take_record(const struct perf_event_header *header, struct press_sink *sink)
{
	static const char *const kinds[] = {
		[PITOP_INPUT_KEY] = "key",
		[PITOP_INPUT_BUTTON] = "button",
		[PITOP_INPUT_TOUCH] = "touch",
	};
	const struct pitop_input_record *record = (const struct pitop_input_record *)header;

	if (header->type == PITOP_RECORD_INPUT && record->kind < ARRAY_SIZE(kinds) &&
	    kinds[record->kind])
		sink->accept(sink, &(struct press){ record->origin.time, kinds[record->kind],
						    record->device });
}

static void take(struct input_meter *meter, struct press_sink *sink, bool last)
{
	struct module_input *self = container_of(meter, struct module_input, meter);
	struct ring_merge *merge = &self->rings.merge;

	for (uint64_t time = ring_merge_refresh(merge); time != TIME_NEVER;
	     time = ring_merge_skip(merge))
		take_record(ring_merge_record(merge), sink);
	/* The status knows of a loss at once; a ring tells of it only with the next press. */
	uint64_t lost = module_device_status(&self->rings.device).lost;

	if (lost > self->lost)
		sink->accept(sink, &(struct press){ clock_now() });
	self->lost = lost;
	if (!last)
		count_devices(self);
}

static void free_meter(struct input_meter *meter)
{
	struct module_input *self = container_of(meter, struct module_input, meter);

	module_rings_close(&self->rings);
	free(self);
}

static struct error *start(struct module_input *self)
{
	static const struct target system = { TARGET_SYSTEM };
	static const struct pitop_input plan = { RING_SIZE };

	TRY(module_device_open(&self->rings.device, ""));
	if (!count_devices(self))
		return error_new(INPUT_NO_DEVICE);
	if (ioctl(self->rings.device.fd, PITOP_START_INPUT, &plan))
		return module_start_error(errno, NULL, &system);
	return module_rings_map(&self->rings, RING_SIZE);
}

struct error *module_input_open(const char *root, struct input_meter **meter)
{
	struct module_input *self = memory_new(struct module_input);

	self->meter = (struct input_meter){ take, free_meter };
	self->root = root;
	struct error *error = start(self);

	if (error)
		free_meter(&self->meter);
	else
		*meter = &self->meter;
	return error;
}
