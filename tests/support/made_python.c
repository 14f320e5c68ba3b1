#include "support/made_python.h"

#include "capture/list.h"
#include "runtimes/python/layout.h"

static bool read_made(struct capture_memory *memory, uint64_t address, void *to, size_t size)
{
	struct made_python *python = container_of(memory, struct made_python, memory);
	uint64_t offset = address - MADE_PYTHON_START;

	if (offset >= python->bytes.count || size > python->bytes.count - offset)
		return false;
	memcpy(to, python->bytes.items + offset, size);
	return true;
}

uint64_t made_python_allocate(struct made_python *python, size_t size)
{
	size_t start = python->bytes.count;

	vector_extend(&python->bytes, start + roundup(size, 16), 0);
	return MADE_PYTHON_START + start;
}

void made_python_write(struct made_python *python, uint64_t address, const void *bytes, size_t size)
{
	memcpy(python->bytes.items + (address - MADE_PYTHON_START), bytes, size);
}

void made_python_set(struct made_python *python, uint64_t address, uint64_t word)
{
	made_python_write(python, address, &word, sizeof(word));
}

void made_python_init_empty(struct made_python *python, uint32_t minor, bool is_free_threaded)
{
	*python = (struct made_python){ { read_made }, { MADE_PYTHON_START } };
	python_layout_of(&python->plan, minor, is_free_threaded);
}

void made_python_init(struct made_python *python, uint32_t minor, bool is_free_threaded)
{
	const struct python_offsets *at = &python->plan.at;

	made_python_init_empty(python, minor, is_free_threaded);
	made_python_allocate(python, at->runtime_interpreters + 8);
	python->interpreter = made_python_allocate(python, at->interpreter_modules + 8);
	made_python_set(python, MADE_PYTHON_START + at->runtime_interpreters, python->interpreter);
}

void made_python_free(struct made_python *python)
{
	vector_free(&python->bytes);
}

uint64_t made_python_object(struct made_python *python, const char *type, size_t size)
{
	uint64_t object = made_python_allocate(python, size);
	uint64_t its_type = made_python_allocate(python, 64),
		 name = made_python_allocate(python, 16);

	made_python_write(python, name, type, strlen(type));
	made_python_set(python, its_type + python->plan.at.type_name, name);
	made_python_set(python, object, 1);
	made_python_set(python, object + python->plan.at.object_type, its_type);
	return object;
}

uint64_t made_python_string(struct made_python *python, const char *ascii)
{
	const struct python_offsets *at = &python->plan.at;
	uint64_t string = made_python_object(python, "str", at->string_ascii + strlen(ascii) + 1);

	made_python_set(python, string + at->object_length, strlen(ascii));
	/* One byte to a character, compact, and ASCII. */
	made_python_set(python, string + at->object_length + 16, 0x19 << at->string_kind_bit);
	made_python_write(python, string + at->string_ascii, ascii, strlen(ascii));
	return string;
}

uint64_t made_python_code(struct made_python *python, const char *name, const char *file,
			  uint32_t first_line)
{
	const struct python_offsets *at = &python->plan.at;
	uint32_t minor = python->plan.minor;
	uint64_t code = made_python_object(python, "code", at->code_size + 4);
	uint64_t lines = made_python_object(python, "bytes", at->bytes_data + 2);

	made_python_set(python, lines + at->object_length, 2);
	made_python_write(python, lines + at->bytes_data,
			  minor == 9  ? "\x00\x01" :
			  minor == 10 ? "\x04\x01" :
					"\xe9\x02",
			  2);
	made_python_set(python, code + at->object_length, 2);
	made_python_write(python, code + at->code_first_line, &first_line, sizeof(first_line));
	made_python_set(python, code + at->code_lines, lines);
	made_python_set(python, code + at->code_name, made_python_string(python, name));
	made_python_set(python, code + at->code_file, made_python_string(python, file));
	return code;
}

static uint64_t add_frame(struct made_python *python, uint64_t previous, uint64_t code,
			  bool is_entry)
{
	const struct python_offsets *at = &python->plan.at;
	uint64_t frame = made_python_allocate(python, PYTHON_FRAME_OBJECT_BYTES);

	made_python_set(python, frame + at->frame_previous, previous);
	made_python_set(python, frame + at->frame_code, code);
	if (python->plan.minor >= 11)
		made_python_set(python, frame + at->frame_instruction, code + at->code_size);
	if (is_entry)
		made_python_write(python, frame + at->frame_entry, &at->entry_value, 1);
	return frame;
}

uint64_t made_python_thread(struct made_python *python, uint64_t id, const uint64_t *codes,
			    size_t count)
{
	const struct python_offsets *at = &python->plan.at;
	uint32_t minor = python->plan.minor;
	uint64_t frame = minor >= 12 && count ? add_frame(python, 0, 0, true) : 0, next = 0;
	uint64_t thread = made_python_allocate(python, PYTHON_THREAD_BYTES);
	uint64_t cframe = made_python_allocate(python, 32), root = made_python_allocate(python, 32);

	for (size_t i = 0; i < count; i++)
		frame = add_frame(python, frame, codes[i], minor == 11 && !i);
	made_python_set(python, cframe + at->cframe_previous, root);
	made_python_set(python, cframe + at->cframe_frame, frame);
	made_python_set(python, thread + at->thread_frame,
			minor == 11 || minor == 12 ? cframe : frame);
	made_python_set(python, thread + at->thread_id, id);
	made_python_set(python, thread + at->thread_interpreter, python->interpreter);
	read_made(&python->memory, python->interpreter + at->interpreter_threads, &next, 8);
	made_python_set(python, thread + at->thread_next, next);
	made_python_set(python, python->interpreter + at->interpreter_threads, thread);
	return frame;
}

const struct captured *made_python_capture(struct made_python *python)
{
	static struct capture_run run;
	struct capture_plan plan =
		capture_plan_make(CAPTURE_PYTHON, 0, &python->plan, sizeof(python->plan));

	run.thread = (struct capture_thread){ .thread_pointer = MADE_THREAD_POINTER, .tid = 7 };
	run.memory = &python->memory;
	return capture_run(&run, &plan);
}
