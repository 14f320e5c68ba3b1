/* When a key, a button or a touch came: the event "press", and "overrun" where some were lost. */
#include "sampling/samplers/samplers.h"

struct input {
	struct sampler sampler;
	struct press_sink sink;
	struct input_meter *meter;
};

static void write_press(struct press_sink *sink, const struct press *press)
{
	struct sampler *self = &container_of(sink, struct input, sink)->sampler;
	/* A loss is no event, because the timeline would mark it as a press. */
	struct series_description series = {
		press->kind ? "press" : "overrun",
		.kind = press->kind ? SERIES_EVENT : SERIES_AMOUNT,
		.labels = { { "kind", press->kind ?: "lost" }, { "device", press->device } },
	};

	sampler_point(self, sampler_series(self, &series), press->time, 0, 1);
}

static struct error *input_start(struct sampler *self)
{
	struct input *input = container_of(self, struct input, sampler);

	input->sink.accept = write_press;
	TRY(self->host->backend->open_input(self->host->root, &input->meter));
	sampler_describe(self, "%s", input->meter->detail);
	return NULL;
}

static struct error *input_poll(struct sampler *self, enum poll_reason reason)
{
	struct input *input = container_of(self, struct input, sampler);

	input->meter->take(input->meter, &input->sink, reason == POLL_LAST);
	sampler_describe(self, "%s", input->meter->detail);
	return NULL;
}

static void input_stop(struct sampler *self)
{
	struct input *input = container_of(self, struct input, sampler);

	if (input->meter)
		input->meter->free(input->meter);
}

extern const struct track_view input_view;

const struct sampler_type input_sampler = {
	.id = "bup",
	.name = "Button and touch sampler",
	.summary = "Marks the time of each key press, click and touch, but not which key it was.",
	.about = "When a key, a button or a touch came, as marks on the timeline. It never "
		 "records which key it was.",
	.source = "The kernel module's input handler, or else the event devices in /dev/input. "
		  "Devices that are plugged in later count too.",
	.cost = "Four reads a second for each device, and a few bytes for each press.",
	.needs = "A local keyboard, mouse or touch device, and root or the group input.",
	.on_by_default = true,
	.views = { &input_view },
	.size = sizeof(struct input),
	.start = input_start,
	.poll = input_poll,
	.stop = input_stop,
};
