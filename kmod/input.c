// SPDX-License-Identifier: GPL-2.0
/* When a key, a button or a touch came, and on which device. Its code goes no further than here. */
#include <linux/input.h>
#include <linux/slab.h>

#include "ring.h"

/* The value of a key's event when it goes down; 0 is up, and 2 a repeat. */
#define PRESSED 1

#define NO_PRESS 0

struct presses {
	struct pitop_source source;
	struct input_handler handler;
};

static const struct input_device_id devices_with_keys[] = {
	{ .flags = INPUT_DEVICE_ID_MATCH_EVBIT, .evbit = { BIT_MASK(EV_KEY) } },
	{},
};

static u32 kind_of(unsigned int code)
{
	if (code == BTN_TOUCH)
		return PITOP_INPUT_TOUCH;
	/* These say which tool is near, or with how many fingers a touch is made. */
	if ((code >= BTN_TOOL_PEN && code <= BTN_TOOL_QUINTTAP) ||
	    (code >= BTN_TOOL_DOUBLETAP && code <= BTN_TOOL_QUADTAP))
		return NO_PRESS;
	if ((code >= BTN_MISC && code < KEY_OK) ||
	    (code >= BTN_DPAD_UP && code <= BTN_DPAD_RIGHT) || code >= BTN_TRIGGER_HAPPY)
		return PITOP_INPUT_BUTTON;
	return PITOP_INPUT_KEY;
}

static void write_press(struct presses *self, u32 kind, const char *device)
{
	struct pitop_input_record record = {
		.header = { .type = PITOP_RECORD_INPUT, .size = sizeof(record) },
		.kind = kind,
	};
	struct pitop_writer writer;

	strscpy_pad(record.device, device ?: "", sizeof(record.device));
	if (!pitop_writer_enter(&writer, self->source.rings))
		return;
	record.origin = writer.origin;
	if (pitop_writer_reserve(&writer, sizeof(record))) {
		pitop_writer_put(&writer, &record, sizeof(record));
		pitop_writer_commit(&writer);
	}
	pitop_writer_leave(&writer);
}

static void on_event(struct input_handle *handle, unsigned int type, unsigned int code, int value)
{
	u32 kind = type == EV_KEY && value == PRESSED ? kind_of(code) : NO_PRESS;

	if (kind != NO_PRESS)
		write_press(container_of(handle->handler, struct presses, handler), kind,
			    handle->dev->name);
}

static int connect(struct input_handler *handler, struct input_dev *device,
		   const struct input_device_id *id)
{
	struct input_handle *handle = kzalloc(sizeof(*handle), GFP_KERNEL);
	int error;

	if (!handle)
		return -ENOMEM;
	handle->dev = device;
	handle->handler = handler;
	handle->name = handler->name;
	error = input_register_handle(handle);
	if (error)
		goto free;
	error = input_open_device(handle);
	if (error)
		goto unregister;
	return 0;

unregister:
	input_unregister_handle(handle);
free:
	kfree(handle);
	return error;
}

/* Unregistering waits for events that are on their way. */
static void disconnect(struct input_handle *handle)
{
	input_close_device(handle);
	input_unregister_handle(handle);
	kfree(handle);
}

static void destroy(struct pitop_source *source)
{
	struct presses *self = container_of(source, struct presses, source);

	input_unregister_handler(&self->handler);
	pitop_rings_destroy(source->rings);
	kfree(self);
}

struct pitop_source *pitop_input_start(struct pitop_reader *reader,
				       const struct pitop_input *request)
{
	struct presses *self;
	int error;

	if (request->flags || !pitop_is_zero(request->reserved))
		return ERR_PTR(-EINVAL);
	self = kzalloc(sizeof(*self), GFP_KERNEL);
	if (!self)
		return ERR_PTR(-ENOMEM);
	self->source.destroy = destroy;
	self->source.rings = pitop_rings_create(reader, request->ring_bytes, true);
	error = PTR_ERR_OR_ZERO(self->source.rings);
	if (error)
		goto free;
	self->handler.name = PITOP_DEVICE_NAME;
	self->handler.id_table = devices_with_keys;
	self->handler.event = on_event;
	self->handler.connect = connect;
	self->handler.disconnect = disconnect;
	error = input_register_handler(&self->handler);
	if (error)
		goto destroy_rings;
	return &self->source;

destroy_rings:
	pitop_rings_destroy(self->source.rings);
free:
	kfree(self);
	return ERR_PTR(error);
}
