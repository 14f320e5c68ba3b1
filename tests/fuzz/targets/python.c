/* The memory of a Python process. */
#include "fuzz/fuzz.h"
#include "runtimes/python/codes.h"
#include "runtimes/python/layout.h"
#include "runtimes/python/merge.h"
#include "runtimes/python/threads.h"
#include "support/made_python.h"

#define VERSIONS 8
#define NATIVE_FRAMES 8
#define READS 3000

static uint32_t minor_of(size_t version)
{
	return version < 6 ? 9 + version : 7 + version;
}

static void merge(struct python_stack *stack, struct fuzz_bytes native)
{
	for (uint64_t pointer = MADE_PYTHON_START + 0x4000; native.size;) {
		uint8_t kind = fuzz_take_number(&native, 1);

		pointer -= fuzz_take_number(&native, 1) * 64;
		vector_push(&stack->places,
			    (struct python_place){ { kind & 7, kind & 8, kind & 16, kind & 32 },
						   pointer,
						   kind & 64,
						   kind & 128 });
	}
	python_stack_merge(stack);
	fuzz_check(stack->outer_frames <= stack->calls.count);
	vector_for_each(place, &stack->places)
		fuzz_check(place->frames_end <= stack->calls.count);
}

static void read_objects(struct made_python *python, const struct python_stack *stack,
			 uint64_t object)
{
	struct python_reader reader = { &python->memory, &python->plan, READS };
	struct python_codes codes = { 0 };
	AUTO_VECTOR python_items items = { 0 };
	uint64_t active = 0;

	python_attributes(&reader, object, &items);
	free(python_thread_name(&reader, stack->header, &active));
	free(python_thread_name(&reader, stack->header, &object));
	python_thread_slot(&reader, stack->header);
	vector_for_each(call, &stack->calls) {
		const struct python_known_code *known = python_codes_find(&codes, &reader, 1, call);

		if (known)
			fuzz_check(*known->name &&
				   python_lines_find(&known->lines, call->frame->instruction) <=
					   INT32_MAX);
	}
	python_codes_free(&codes);
}

/* The version, the address of any object, the native frames, and the memory. */
static void run_python(struct fuzz_bytes input)
{
	size_t version = fuzz_take_number(&input, 4);
	uint64_t object = fuzz_take_number(&input, 4), table[128] = { 0 };
	struct fuzz_bytes native = fuzz_take(&input, 2 * NATIVE_FRAMES);
	struct python_stack stack = { .native_is_whole = version & 8, .is_embedded = version & 16 };
	struct made_python python;

	version %= VERSIONS;
	made_python_init_empty(&python, minor_of(version), version >= 6);
	vector_append(&python.bytes, input.at, input.size);
	if (python.memory.read(&python.memory, MADE_PYTHON_START, table, sizeof(table)))
		python_layout_adopt(&(struct python_plan){ 0 }, table, ARRAY_SIZE(table));
	fuzz_check(python_stack_parse(&stack, made_python_capture(&python)));
	stack.has_anchors = python.plan.minor >= 11;
	read_objects(&python, &stack, object);
	merge(&stack, native);
	python_stack_free(&stack);
	made_python_free(&python);
}

/* A dictionary of one item, with a hash table of eight bytes. */
static uint64_t make_dict(struct made_python *python, uint64_t key, uint64_t value)
{
	const struct python_offsets *at = &python->plan.at;
	uint64_t dict = made_python_object(python, "dict", 64);
	uint64_t old[] = { 1, 8, 0, 4, 1, 0, MADE_THREAD_POINTER, key, value };
	uint64_t new[] = { 1, 3 << 8 | 3, 4, 1, 0, MADE_THREAD_POINTER, key, value };
	uint64_t keys = made_python_allocate(python, sizeof(old));

	if (python->plan.minor <= 10)
		made_python_write(python, keys, old, sizeof(old));
	else
		made_python_write(python, keys, new, sizeof(new));
	made_python_set(python, dict + at->dict_keys, keys);
	return dict;
}

/* Globals with a function of that code, which has itself among its constants and in its closure. */
static uint64_t make_globals(struct made_python *python, uint64_t code)
{
	const struct python_offsets *at = &python->plan.at;
	uint64_t function = made_python_object(python, "function", 128);
	uint64_t tuple = made_python_object(python, "tuple", 64);
	uint64_t name = made_python_string(python, "f.<locals>.total");

	made_python_set(python, tuple + at->object_length, 2);
	made_python_write(python, tuple + at->tuple_items, (uint64_t[]){ code, name }, 16);
	made_python_set(python, code + at->code_constants, tuple);
	made_python_set(python, function + at->function_code, code);
	made_python_set(python, function + at->function_name, name);
	made_python_set(python, function + at->function_closure, tuple);
	return make_dict(python, name, function);
}

static void seed_python(fuzz_seeds *seeds)
{
	for (uint32_t version = 0; version < VERSIONS; version++) {
		struct made_python python;
		const struct python_offsets *at = &python.plan.at;

		made_python_init(&python, minor_of(version), version >= 6);
		uint64_t codes[] = { made_python_code(&python, "<module>", "/main.py", 1),
				     made_python_code(&python, "total", "/cart.py", 40) };
		uint64_t leaf = made_python_thread(&python, MADE_THREAD_POINTER, codes, 2);
		uint64_t module = made_python_object(&python, "module", 64);
		uint64_t active = make_dict(&python, module, made_python_object(&python, "T", 64));

		made_python_set(&python, module + at->module_dict,
				make_dict(&python, made_python_string(&python, "_active"), active));
		made_python_set(
			&python, python.interpreter + at->interpreter_modules,
			make_dict(&python, made_python_string(&python, "threading"), module));
		if (python.plan.minor <= 10)
			made_python_set(&python, leaf + at->frame_globals,
					make_globals(&python, codes[1]));
		fuzz_seed(seeds, (uint32_t[]){ version, active }, 8);
		fuzz_put(vector_last(seeds), "\0\1\5\7\1\x70\4\1\1\x70\2\1\x17\1\x40\1",
			 2 * NATIVE_FRAMES);
		fuzz_put(vector_last(seeds), python.bytes.items, python.bytes.count);
		made_python_free(&python);
	}
}

const struct fuzz_target python_target = { "python", run_python, seed_python };
