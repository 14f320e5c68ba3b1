#include "runtimes/jvm/jvm.h"

#include "base/clock.h"
#include "base/file.h"
#include "capture/list.h"
#include "os/proc.h"
#include "os/process_memory.h"
#include "runtimes/hints.h"
#include "runtimes/jvm/names.h"
#include "runtimes/jvm/threads.h"
#include "runtimes/jvm/unloading.h"
#include "runtimes/jvm/walker.h"
#include "runtimes/language_frames.h"
#include "runtimes/plan.h"
#include "symbols/names/exports.h"

#ifdef __x86_64__
#define KNOWS_PROCESSOR true
#else
#define KNOWS_PROCESSOR false
#endif

#define FIRST_NAME_PERIOD (10 * NS_PER_MS)
#define LAST_NAME_PERIOD NS_PER_SECOND
#define PLAN_RETRY NS_PER_SECOND
#define FREQUENT_UNLOADING NS_PER_SECOND
#define HURRY (5 * NS_PER_SECOND)
#define MOST_NAMED_THREADS 65536
/* The name that the main thread takes to wait for the others. */
#define AFTER_MAIN "DestroyJavaVM"

#define VERSIONS "11 to 22 and 25"
#define WITH_A_MAP "From Java 17 on, `jcmd PID Compiler.perfmap` names the compiled methods"

enum jvm_stage {
	JVM_STARTING,
	JVM_OPEN,
	JVM_UNREADABLE, /* it has run Java code, and still could not be opened */
};

struct named_thread {
	uint64_t read, period; /* when its name was last read, and how long that is taken to hold */
};

struct jvm {
	struct runtime_instance instance;
	struct process_memory process_memory;
	struct jvm_memory memory;
	enum jvm_stage state;
	uint64_t tried; /* when it was last to be opened */
	bool ran_when_tried;
	struct jvm_walker walker;

	uint64_t plan_due; /* when to try to give it a plan; TIME_NEVER once it has one */
	uint64_t doubted;  /* the last unloading that has cost a name */

	struct jvm_threads threads;
	VECTOR(struct named_thread) named;
	struct map64 named_of_tid;

	/* The recorder's ids, for that epoch and that generation of the walker's. */
	uint32_t epoch, generation;
	id_vector function_of_method, frame_of_scope;
	struct map64 frame_of_stub; /* by the address of its name */
};

static struct jvm *jvm_of(struct runtime_instance *instance)
{
	return container_of(instance, struct jvm, instance);
}

static bool recognises(struct binary *binary)
{
	return text_starts_with(file_base_name(binary->path), "libjvm.so");
}

static size_t read_memory(struct jvm_memory *memory, uint64_t address, void *bytes, size_t size)
{
	return process_memory_read(&container_of(memory, struct jvm, memory)->process_memory,
				   address, bytes, size);
}

static bool find_exports(const struct runtime_process *process, uint64_t *exports)
{
	vector_for_each(code, &process->space->mappings) {
		const struct elf_file *file = &code->binary->file;
		uint64_t linked;

		if (!recognises(code->binary) || !file->elf ||
		    !elf_file_address(file, code->file_offset, &linked) ||
		    !elf_export_address(file, jvm_export_names[JVM_STRUCTS]))
			continue;
		for (int i = 0; i < JVM_EXPORT_COUNT; i++)
			exports[i] = elf_export_address(file, jvm_export_names[i]) + code->start -
				     linked;
		return true;
	}
	return false;
}

/* A process that is ending loses its memory first. */
static bool has_memory(struct jvm *jvm)
{
	vector_for_each(code, &jvm->instance.process->space->mappings)
		if (recognises(code->binary))
			return jvm_read(&jvm->memory, code->start, &(uint8_t){ 0 }, 1);
	return false;
}

static void try_to_open(struct jvm *jvm)
{
	uint64_t exports[JVM_EXPORT_COUNT];

	jvm->tried = clock_now();
	if (KNOWS_PROCESSOR && find_exports(jvm->instance.process, exports) &&
	    hotspot_open(&jvm->walker.vm, exports))
		jvm->state = JVM_OPEN;
	else
		jvm->ran_when_tried = proc_is_alive(jvm->instance.process->pid) &&
				      (jvm->process_memory.fd < 0 || has_memory(jvm));
}

static void attach(struct runtime_instance *instance)
{
	struct jvm *jvm = jvm_of(instance);
	const struct runtime_process *process = instance->process;

	jvm->process_memory = *process->ended == TIME_NEVER ? process_memory_open(process->pid) :
							      NO_PROCESS_MEMORY;
	jvm->memory.read = read_memory;
	jvm_walker_init(&jvm->walker, &jvm->memory, clock_now);
	jvm->threads.objects = &jvm->walker.objects;
	try_to_open(jvm);
}

static void name_thread(struct jvm *jvm, uint32_t tid, uint64_t time)
{
	if (jvm->named.count == MOST_NAMED_THREADS) {
		jvm->named.count = 0;
		map64_clear(&jvm->named_of_tid);
	}
	uint32_t index = map64_intern(&jvm->named_of_tid, tid, jvm->named.count);

	vector_extend(&jvm->named, (size_t)index + 1, 0);
	struct named_thread *thread = &jvm->named.items[index];

	if (time < thread->read + thread->period || scan_budget_is_spent(&jvm->walker.vm.budget))
		return;
	AUTO_FREE char *name = jvm_thread_name(&jvm->threads, proc_own_tid(tid));

	/* A thread is sampled as it starts, before it has its name. */
	thread->period = CLAMP(2 * thread->period, FIRST_NAME_PERIOD, LAST_NAME_PERIOD);
	thread->read = clock_now();
	if (name && strcmp(name, AFTER_MAIN) != 0)
		runtime_name_thread(&jvm->instance, tid, name);
}

static void give_hint(struct jvm *jvm)
{
	uint32_t version = jvm->walker.vm.layout.version;
	AUTO_FREE char *problem = NULL;

	if (!KNOWS_PROCESSOR)
		problem = text_copy("pitop reads Java only on x86-64");
	else if (jvm->process_memory.fd < 0)
		problem = text_copy(
			"reading Java's methods takes the right to trace it, as with sudo");
	/* Java 8 has HotSpot 25. */
	else if (version && !jvm_version_is_known(version))
		problem = text_format("pitop cannot read Java %u; it reads " VERSIONS, version);
	else
		problem = text_copy(
			"pitop cannot read this JVM; it reads the HotSpot of Java " VERSIONS);
	text_append(&problem, ". " WITH_A_MAP);
	runtime_hint(&jvm->instance, problem);
}

static struct generated_code *begin_sample(struct runtime_instance *instance, uint64_t time)
{
	struct jvm *jvm = jvm_of(instance);

	if (jvm->state == JVM_STARTING && time >= jvm->tried)
		try_to_open(jvm);
	if (jvm->state == JVM_UNREADABLE && !runtime_has_hint(instance))
		give_hint(jvm);
	if (jvm->state != JVM_OPEN)
		return NULL;
	jvm_walker_begin(&jvm->walker, time);
	jvm->walker.continuations.captured = runtime_captured(instance, CAPTURE_JVM);
	if (recorder_renew_epoch(instance->host->recorder, &jvm->epoch) ||
	    jvm->generation != jvm->walker.generation) {
		jvm->generation = jvm->walker.generation;
		jvm->function_of_method.count = jvm->frame_of_scope.count = 0;
		map64_clear(&jvm->frame_of_stub);
	}
	name_thread(jvm, instance->sample->tid, time);
	return &jvm->walker.generated;
}

/* Only a process that resumes virtual threads needs a capture. */
static void begin_stack(struct runtime_instance *instance, id_vector *frames UNUSED)
{
	struct jvm *jvm = jvm_of(instance);
	const struct runtime_sample *sample = instance->sample;
	struct jvm_plan plan;

	if (jvm->state != JVM_OPEN || !sample->native->goes_on_in_heap ||
	    sample->time < jvm->plan_due)
		return;
	uint64_t carrier = jvm_thread_address(&jvm->threads, proc_own_tid(sample->tid));

	jvm->plan_due = clock_now() + (carrier ? PLAN_RETRY : 0);
	if (carrier &&
	    jvm_continuations_plan(&jvm->walker.continuations, &jvm->walker.objects, carrier,
				   &plan) &&
	    runtime_give_plan(instance, CAPTURE_JVM, 0, &plan, sizeof(plan)))
		jvm->plan_due = TIME_NEVER;
}

/* Where unloadings keep coming, the only way to name what they free is to read it first. */
static uint32_t frame_in_doubt(struct jvm *jvm)
{
	uint64_t freed = jvm->walker.vm.unloading.code_freed;

	if (freed > jvm->walker.vm.now && freed != jvm->doubted) {
		if (freed - jvm->doubted < FREQUENT_UNLOADING)
			runtime_hurry(&jvm->instance, freed + HURRY);
		jvm->doubted = freed;
	}
	return runtime_unnamed_frame(&jvm->instance);
}

static uint32_t *cached(id_vector *ids, uint32_t index)
{
	vector_extend(ids, (size_t)index + 1, 0xff);
	return &ids->items[index];
}

static uint32_t function_of(struct jvm *jvm, uint32_t method)
{
	const struct jvm_methods *methods = &jvm->walker.methods;
	const struct jvm_class *holder = jvm_method_holder(methods, method);
	uint32_t *function = cached(&jvm->function_of_method, method);

	if (*function != NO_ID)
		return *function;
	AUTO_FREE char *source = jvm_source_path(holder->package, holder->source_file);

	return *function = runtime_function(
		       &jvm->instance,
		       &(struct language_function){ methods->methods.items[method].name, source,
						    holder->package, holder->origin });
}

static uint32_t frame_of(struct jvm *jvm, uint32_t id)
{
	const struct jvm_scope *scope = jvm_scope_get(&jvm->walker.scopes, id);

	if (scope->method == NO_ID || !jvm_method_is_sure(&jvm->walker.methods, scope->method))
		return frame_in_doubt(jvm);
	uint32_t *frame = cached(&jvm->frame_of_scope, id);

	if (*frame == NO_ID)
		*frame =
			runtime_frame(&jvm->instance, function_of(jvm, scope->method), scope->line);
	return *frame;
}

static void add_scopes(struct jvm *jvm, uint32_t innermost, id_vector *frames)
{
	size_t first = frames->count;

	if (innermost == NO_ID)
		vector_push(frames, frame_in_doubt(jvm));
	for (uint32_t id = innermost; id != NO_ID;
	     id = jvm_scope_get(&jvm->walker.scopes, id)->caller)
		vector_push(frames, frame_of(jvm, id));
	for (size_t last = frames->count - 1; first < last; first++, last--) {
		uint32_t outer = frames->items[last];

		frames->items[last] = frames->items[first];
		frames->items[first] = outer;
	}
}

static uint32_t stub_frame(struct jvm *jvm, const char *name)
{
	uint32_t frame = map64_get(&jvm->frame_of_stub, (uintptr_t)name);

	if (frame == NO_ID) {
		frame = runtime_stub_frame(&jvm->instance, name);
		map64_set(&jvm->frame_of_stub, (uintptr_t)name, frame);
	}
	return frame;
}

static bool translate(struct runtime_instance *instance, const struct stack_frame *native,
		      id_vector *frames)
{
	struct jvm *jvm = jvm_of(instance);
	bool in_call = native != instance->sample->native->frames;
	struct jvm_walked walked;

	/* Its tables are complete before it generates any code. */
	if (jvm->state == JVM_STARTING && !jvm->walker.vm.has_layout && jvm->ran_when_tried) {
		jvm->state = JVM_UNREADABLE;
		give_hint(jvm);
	}
	if (jvm->state != JVM_OPEN)
		return false;
	if (native->mark)
		walked = jvm->walker.walked.items[native->mark - 1];
	else if (!jvm_walker_identify(&jvm->walker, stack_frame_address(native) + in_call, in_call,
				      &walked))
		return false;
	for (size_t i = walked.leaves_continuation ? jvm->walker.in_between.count : 0; i-- > 0;)
		add_scopes(jvm, jvm->walker.in_between.items[i], frames);
	if (walked.is_java)
		add_scopes(jvm, walked.scope, frames);
	if (walked.is_intrinsic && !in_call)
		vector_push(frames, stub_frame(jvm, "StubRoutines"));
	else if (walked.stub)
		vector_push(frames, runtime_as_dispatch(stub_frame(jvm, walked.stub)));
	return true;
}

/* The later that unloading is noticed, the more samples it casts doubt on. */
static void catch_up(struct runtime_instance *instance, bool last UNUSED)
{
	struct jvm *jvm = jvm_of(instance);

	if (jvm->state == JVM_OPEN)
		jvm_unloading_poll(&jvm->walker.vm);
}

static void detach(struct runtime_instance *instance)
{
	struct jvm *jvm = jvm_of(instance);

	jvm_walker_free(&jvm->walker);
	jvm_threads_free(&jvm->threads);
	vector_free(&jvm->named);
	map64_free(&jvm->named_of_tid);
	vector_free(&jvm->function_of_method);
	vector_free(&jvm->frame_of_scope);
	map64_free(&jvm->frame_of_stub);
	process_memory_close(&jvm->process_memory);
}

const struct runtime jvm_runtime = {
	.language = LANGUAGE_JAVA,
	.frame_kinds = FRAME_GENERATED,
	.instance_size = sizeof(struct jvm),
	.recognises = recognises,
	.attach = attach,
	.begin_sample = begin_sample,
	.begin_stack = begin_stack,
	.translate = translate,
	.catch_up = catch_up,
	.detach = detach,
};
