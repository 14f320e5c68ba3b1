#include "runtimes/luajit/luajit.h"

#include "base/clock.h"
#include "runtimes/hints.h"
#include "runtimes/luajit/walker.h"
#include "symbols/names/exports.h"

/* Traces can be read only while the process lives, so samples hurry while new ones come. */
#define HURRY (200 * NS_PER_MS)

struct luajit_process {
	struct runtime_instance instance;
	struct binary *binary;
	struct luajit_walker walker;
	bool was_sampled; /* since the last hint */
};

static struct luajit_process *process_of(struct runtime_instance *instance)
{
	return container_of(instance, struct luajit_process, instance);
}

/* A program that has it linked in exports it too, for modules written in C. */
static bool recognises(struct binary *binary)
{
	return elf_export_address(&binary->file, "luaJIT_setmode");
}

static void detach(struct runtime_instance *instance)
{
	if (process_of(instance)->binary)
		luajit_walker_free(&process_of(instance)->walker);
}

/* A library can be closed and opened anew. */
static void mapped(struct runtime_instance *instance, struct binary *binary)
{
	struct luajit_process *self = process_of(instance);

	if (binary == self->binary)
		return;
	detach(instance);
	self->binary = binary;
	self->walker = (struct luajit_walker){ 0 };
	luajit_walker_init(&self->walker, instance->process->pid, instance->process->space, binary);
	runtime_hurry(instance, clock_now() + HURRY);
}

static void attach(struct runtime_instance *instance)
{
	vector_for_each(code, &instance->process->space->mappings)
		if (!process_of(instance)->binary && recognises(code->binary))
			mapped(instance, code->binary);
}

static struct generated_code *begin_sample(struct runtime_instance *instance, uint64_t time)
{
	struct generated_code *generated = &process_of(instance)->walker.generated;

	generated->now = time;
	return generated->walker ? generated : NULL;
}

static void begin_stack(struct runtime_instance *instance, UNUSED id_vector *frames)
{
	struct luajit_process *self = process_of(instance);
	const struct unwound_stack *native = instance->sample->native;

	if (self->walker.has_new_traces)
		runtime_hurry(instance, clock_now() + HURRY);
	self->walker.has_new_traces = false;
	for (size_t i = 0; !self->was_sampled && i < native->count; i++)
		self->was_sampled = native->frames[i].binary == self->binary;
}

/* By now a perf map has been read, if the process has one. */
static void catch_up(struct runtime_instance *instance, UNUSED bool last)
{
	struct luajit_process *self = process_of(instance);

	if (self->was_sampled && instance->host->reads_languages)
		runtime_hint(instance, self->walker.generated.walker ?
					       "pitop does not read LuaJIT's functions; its own "
					       "profiler, `luajit -jp`, names them" :
					       "pitop does not read LuaJIT's functions, and finds "
					       "the callers of its compiled code only in "
					       "the default build of 2.1 on x86-64; its own "
					       "profiler, `luajit -jp`, names the functions");
	self->was_sampled = false;
}

const struct runtime luajit_runtime = {
	.instance_size = sizeof(struct luajit_process),
	.recognises = recognises,
	.attach = attach,
	.mapped = mapped,
	.begin_sample = begin_sample,
	.begin_stack = begin_stack,
	.catch_up = catch_up,
	.detach = detach,
};
