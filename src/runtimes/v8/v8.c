#include "runtimes/v8/v8.h"

#include <errno.h>

#include "base/clock.h"
#include "capture/list.h"
#include "os/process_memory.h"
#include "runtimes/hints.h"
#include "runtimes/language_frames.h"
#include "runtimes/plan.h"
#include "runtimes/v8/callers.h"

/* Of what is known of one process's functions and code. Beyond it, all is read anew. */
#define MOST_BYTES (48 << 20)
/*
 * A function's name can be read only until the collector frees its script. Where new scripts keep
 * coming, that can be soon, so samples hurry for so long after each.
 */
#define HURRY (200 * NS_PER_MS)

/* Of a function in V8's binary. */
enum role {
	ROLE_OTHER,
	ROLE_DISPATCH, /* this and the next are built-ins with a symbol */
	ROLE_LIBRARY,
	ROLE_COMPILER,
	ROLE_COLLECTOR,
};

struct v8_process {
	struct runtime_instance instance;
	struct v8_image image;
	struct process_memory memory;
	struct v8_callers callers;
	struct v8_heap heap;
	struct v8_functions functions;
	struct v8_codes codes;
	struct map64 role_of_site;
	v8_places places;
	struct cached_id compilation;
	bool is_compiling; /* in the frames of this sample so far */
	bool is_denied;
};

/* A build takes some milliseconds to read, and a machine may start Node.js all the time. */
struct last_build {
	struct stat file;
	struct v8_build build;
};

static struct v8_process *process_of(struct runtime_instance *instance)
{
	return container_of(instance, struct v8_process, instance);
}

static bool read_memory(struct v8_heap *heap, uint64_t address, void *bytes, size_t size)
{
	const struct v8_process *v8 = container_of(heap, struct v8_process, heap);

	return process_memory_read(&v8->memory, address, bytes, size) == size;
}

static bool read_code(const struct code_reader *reader, uint64_t address, void *bytes, size_t size)
{
	const struct v8_process *v8 =
		container_of(reader, struct v8_process, callers.generated.reader);
	uint64_t place = address;
	const struct binary *binary = address_space_resolve(v8->instance.process->space, &place);

	return binary && binary->anonymous &&
	       process_memory_read(&v8->memory, address, bytes, size);
}

static void load_build(struct v8_process *v8, struct binary *binary)
{
	struct last_build *last = v8->instance.shared;
	const struct stat *file = &binary->status;

	if (file->st_dev != last->file.st_dev || file->st_ino != last->file.st_ino ||
	    memcmp(&file->st_ctim, &last->file.st_ctim, sizeof(file->st_ctim)) != 0) {
		last->file = *file;
		v8_build_load(&last->build, binary);
	}
	v8->image = (struct v8_image){ binary, last->build };
}

static void attach(struct runtime_instance *instance)
{
	struct v8_process *v8 = process_of(instance);
	const struct v8_layout *layout = &v8->image.build.layout;

	v8->memory = NO_PROCESS_MEMORY;
	v8->heap = (struct v8_heap){ layout, read_memory };
	v8->callers.generated.reader.read = read_code;
	v8->callers.codes = &v8->codes;
	v8->functions.heap = &v8->heap;
	v8->codes.functions = &v8->functions;
	vector_for_each(code, &instance->process->space->mappings)
		if (!v8->image.binary && v8_is_in(code->binary))
			load_build(v8, code->binary);
	if (!v8->image.build.is_readable)
		return;
	v8_callers_init(&v8->callers, instance->process->space, &v8->image);
	v8->memory = process_memory_open(instance->process->pid);
	v8->is_denied = v8->memory.fd < 0 && (errno == EACCES || errno == EPERM);
	struct v8_plan plan = v8_layout_plan(layout);

	if (v8->memory.fd >= 0)
		runtime_give_plan(instance, CAPTURE_V8, 0, &plan, sizeof(plan));
}

static void give_hint(struct v8_process *v8)
{
	const struct v8_layout *layout = &v8->image.build.layout;

	if (runtime_has_hint(&v8->instance) || (v8->image.build.is_readable && !v8->is_denied))
		return;
	AUTO_FREE char *problem =
		v8->is_denied ?
			text_copy(
				"pitop may not read this Node.js; for the names of its JavaScript, "
				"use sudo, or start node with --perf-basic-prof") :
			text_format("pitop cannot read this build of V8 %u.%u; it reads Node.js 18 "
				    "and 20 to 26 on x86-64, and others if they are started "
				    "with --perf-basic-prof",
				    layout->major, layout->minor);

	runtime_hint(&v8->instance, problem);
}

static struct generated_code *begin_sample(struct runtime_instance *instance, uint64_t time)
{
	struct v8_process *v8 = process_of(instance);

	give_hint(v8);
	if (v8->memory.fd < 0)
		return NULL;
	if (v8->functions.bytes + v8->codes.bytes > MOST_BYTES) {
		v8_codes_clear(&v8->codes);
		v8_functions_clear(&v8->functions);
	}
	v8->is_compiling = false;
	v8->functions.tid = instance->sample->tid;
	v8->heap.budget.now = v8->functions.budget.now = v8->callers.generated.now = time;
	return &v8->callers.generated;
}

static uint32_t frame_of(struct v8_process *v8, struct v8_place place)
{
	if (place.function == NO_ID)
		return runtime_unnamed_frame(&v8->instance);
	struct recorder *recorder = v8->instance.host->recorder;
	struct v8_function *function = &v8->functions.functions.items[place.function];
	uint32_t id = recorder_cached(recorder, function->recorded);

	if (id == NO_ID) {
		const char *source = function->script == NO_ID ?
					     "[built-in]" :
					     v8->functions.scripts.items[function->script].path;

		id = runtime_function(&v8->instance,
				      &(struct language_function){ function->name, source,
								   .first_line = function->line });
		function->recorded = recorder_cache(recorder, id);
	}
	return runtime_frame(&v8->instance, id, place.line);
}

static enum role role_of(struct v8_process *v8, const struct stack_frame *native)
{
	uint32_t role = map64_get(&v8->role_of_site, native->site);

	if (role != NO_ID)
		return role;
	const struct symbol *symbol =
		symbol_table_find(binary_symbols(native->binary), stack_frame_address(native));
	const char *name = symbol ? symbol->name : "";

	if (text_starts_with(name, "Builtins_"))
		role = v8_builtin_is_library(name) ? ROLE_LIBRARY : ROLE_DISPATCH;
	else if (v8_symbol_compiles(name))
		role = ROLE_COMPILER;
	else
		role = v8_symbol_collects(name) ? ROLE_COLLECTOR : ROLE_OTHER;
	map64_set(&v8->role_of_site, native->site, role);
	return role;
}

/* The compilers' time is spread over hundreds of functions, which would bury the program's own. */
static bool translate_native(struct v8_process *v8, const struct stack_frame *native,
			     id_vector *frames)
{
	enum role role = native->binary == v8->image.binary ? role_of(v8, native) : ROLE_OTHER;

	if (role == ROLE_COMPILER && !v8->is_compiling)
		vector_push(frames, runtime_activity_frame(&v8->instance, &v8->compilation,
							   "[compilation]"));
	v8->is_compiling = role == ROLE_COMPILER || (v8->is_compiling && role != ROLE_COLLECTOR);
	if (v8->is_compiling)
		vector_push(frames,
			    runtime_as_dispatch(runtime_native_frame(&v8->instance, native)));
	return v8->is_compiling;
}

static bool translate(struct runtime_instance *instance, const struct stack_frame *native,
		      id_vector *frames)
{
	struct v8_process *v8 = process_of(instance);

	if (v8->memory.fd < 0)
		return false;
	if (native->kind == FRAME_IN_FILE &&
	    !v8_image_has_builtin(&v8->image, native->binary, stack_frame_address(native)))
		return translate_native(v8, native, frames);
	v8->is_compiling = false;
	struct v8_frame frame =
		v8_stack_frame(instance->sample, runtime_captured(instance, CAPTURE_V8), native);
	enum role role = frame.is_builtin ? role_of(v8, native) : ROLE_OTHER;

	/* A built-in function goes by its symbol where it has one. */
	if (frame.captured && !frame.captured->script && role != ROLE_OTHER)
		frame = (struct v8_frame){ frame.address, true };
	size_t known_scripts = v8->functions.scripts.count;
	const struct v8_code *code =
		v8_frame_resolve(&v8->codes, &frame, instance->sample->time, &v8->places);

	if (v8->functions.scripts.count > known_scripts)
		runtime_hurry(instance, clock_now() + HURRY);
	for (size_t i = v8->places.count; i-- > 0;)
		vector_push(frames, frame_of(v8, v8->places.items[i]));
	if (frame.is_builtin) {
		uint32_t own = runtime_native_frame(instance, native);

		vector_push(frames, role == ROLE_LIBRARY ? own : runtime_as_dispatch(own));
	} else if (code && code->kind == V8_CODE_REGEXP) {
		/* Its pattern is data, and programs build patterns from secrets to redact them. */
		vector_push(frames, runtime_stub_frame(instance, "RegExp"));
	} else if (!v8->places.count) {
		if (!code || code->kind == V8_CODE_OTHER)
			return false;
		/* It has no frame yet, or none any more, so this is part of its call. */
		vector_push(frames,
			    runtime_as_dispatch(runtime_stub_frame(instance, "JavaScript call")));
	}
	return true;
}

static void detach(struct runtime_instance *instance)
{
	struct v8_process *v8 = process_of(instance);

	v8_codes_clear(&v8->codes);
	v8_functions_clear(&v8->functions);
	generated_code_free(&v8->callers.generated);
	map64_free(&v8->role_of_site);
	vector_free(&v8->places);
	process_memory_close(&v8->memory);
}

const struct runtime v8_runtime = {
	.language = LANGUAGE_JAVASCRIPT,
	.frame_kinds = FRAME_IN_FILE | FRAME_GENERATED,
	.instance_size = sizeof(struct v8_process),
	.shared_size = sizeof(struct last_build),
	.recognises = v8_is_in,
	.attach = attach,
	.begin_sample = begin_sample,
	.translate = translate,
	.detach = detach,
};
