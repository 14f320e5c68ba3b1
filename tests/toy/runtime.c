/* Puts the toy interpreter's frames at the root of each stack, after any fault in the capture. */
#define WITH_TOY_RUNTIME 1

#include "base/text.h"
#include "capture/list.h"
#include "runtimes/language_frames.h"
#include "runtimes/plan.h"
#include "sampling/event.h"
#include "symbols/names/exports.h"

/* Where each ABI puts a program's only thread-local word. */
#ifdef __x86_64__
#define HEAD_OFFSET ((uint64_t)-8)
#else
#define HEAD_OFFSET 16
#endif

extern const struct runtime toy_runtime;

static bool recognises(struct binary *binary)
{
	return elf_export_address(&binary->file, "toy_threads");
}

static void attach(struct runtime_instance *self)
{
	vector_for_each(code, &self->process->space->mappings) {
		uint64_t linked = code->start;

		if (!recognises(code->binary))
			continue;
		address_space_resolve(self->process->space, &linked);
		struct toy_plan plan = { HEAD_OFFSET,
					 code->start - linked +
						 elf_export_address(&code->binary->file,
								    "toy_threads") };

		runtime_give_plan(self, CAPTURE_TOY, 1, &plan, sizeof(plan));
	}
}

static uint32_t frame_named(struct runtime_instance *self, const char *name, size_t length)
{
	AUTO_FREE char *text = text_format("%.*s", (int)length, name);

	return runtime_frame(
		self, runtime_function(self, &(struct language_function){ text, "a.toy" }), 0);
}

static void begin_stack(struct runtime_instance *self, id_vector *frames)
{
	const struct captured *captured = runtime_captured(self, CAPTURE_TOY);
	AUTO_VECTOR id_vector own = { 0 };

	if (!captured)
		return;
	const struct toy_header *header = (const void *)captured->words;
	const __u64 *at = (const __u64 *)(header + 1);

	for (uint64_t i = 0; i < header->frames; i++, at += 1 + howmany(*at, 8))
		vector_push(&own, frame_named(self, (const char *)(at + 1), *at));
	if (captured->is_cut)
		vector_push(&own, frame_named(self, "cut", 3));
	if (header->sp != self->sample->event->registers.value[REGISTER_SP] ||
	    (header->frames && self->sample->event->by_stop && !header->thread_pointer_agrees))
		vector_push(&own, frame_named(self, "wrong", 5));
	else if (header->frames && !header->thread_pointer_agrees)
		vector_push(&own, frame_named(self, "pointerless", 11));
	while (own.count)
		vector_push(frames, own.items[--own.count]);
}

static bool translate(UNUSED struct runtime_instance *self, UNUSED const struct stack_frame *native,
		      UNUSED id_vector *frames)
{
	return false;
}

const struct runtime toy_runtime = {
	.language = LANGUAGE_PYTHON,
	.recognises = recognises,
	.attach = attach,
	.begin_stack = begin_stack,
	.translate = translate,
};
