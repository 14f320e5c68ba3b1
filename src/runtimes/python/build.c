#include "runtimes/python/build.h"

#include "base/text.h"
#include "runtimes/python/image.h"
#include "runtimes/python/layout.h"
#include "symbols/names/exports.h"

#define TABLE_WORDS 128
#define RELEASE_CANDIDATE 0xc /* the level from which a version's layout is final */

struct loaded_file {
	const struct elf_file *file;
	uint64_t bias;
	struct capture_memory *memory;
};

bool python_is_in_file(const struct elf_file *file)
{
	struct elf_section section;

	/* A program that links the interpreter in need not export it. */
	return elf_export_address(file, "_PyEval_EvalFrameDefault") ||
	       elf_export_address(file, "PyEval_EvalFrameEx") ||
	       (file->elf && elf_file_section_named(file, ".PyRuntime", &section));
}

/* The file has no data if it was deleted, and was made again from the process's code. */
static bool read_data(const struct loaded_file *loaded, uint64_t address, void *to, size_t size)
{
	const void *bytes = python_image_bytes(loaded->file, address, size);

	if (bytes)
		memcpy(to, bytes, size);
	return bytes || loaded->memory->read(loaded->memory, loaded->bias + address, to, size);
}

/* As PY_VERSION_HEX has it; 0 before 3.9. Before 3.11 it is told by the functions that came new. */
static uint32_t find_version(const struct loaded_file *loaded)
{
	uint64_t address = elf_symbol_address(loaded->file, "Py_Version");
	uint32_t version = 0;

	if (address)
		return read_data(loaded, address, &version, sizeof(version)) ? version : 0;
	if (elf_symbol_address(loaded->file, "PyErr_SetInterruptEx"))
		return elf_symbol_address(loaded->file, "PyCode_GetCode") ? 0 : 0x030a00f0;
	return elf_symbol_address(loaded->file, "PyFrame_GetBack") ? 0x030900f0 : 0;
}

/* Options such as --with-trace-refs move every field of every object. */
static bool has_expected_objects(const struct loaded_file *loaded, const struct python_offsets *at)
{
	uint64_t type = elf_symbol_address(loaded->file, "PyCode_Type"), size = 0;

	return type && read_data(loaded, type + at->type_size, &size, sizeof(size)) &&
	       size == (uint64_t)at->code_size;
}

static bool find_layout(struct python_plan *plan, const struct loaded_file *loaded,
			uint64_t runtime, uint32_t minor)
{
	uint64_t table[TABLE_WORDS];

	if (minor < 13)
		return python_layout_of(plan, minor, false);
	return read_data(loaded, runtime, table, sizeof(table)) &&
	       python_layout_adopt(plan, table, ARRAY_SIZE(table)) && plan->minor == minor;
}

char *python_plan_for(struct python_plan *plan, const struct elf_file *file, uint64_t bias,
		      struct capture_memory *memory)
{
	struct loaded_file loaded = { file, bias, memory };
	uint64_t runtime = elf_symbol_address(file, "_PyRuntime");
	uint32_t version = find_version(&loaded), major = version >> 24,
		 minor = version >> 16 & 0xff;
	AUTO_FREE char *what = NULL;

	*plan = (struct python_plan){ .runtime = bias + runtime };
	if (!version && !runtime && !elf_symbol_address(file, "PyEval_EvalFrameEx"))
		return text_copy(
			"pitop cannot read a Python that is linked in without its symbols; "
			"link the program with -rdynamic, or do not strip it");
	if (!version || !runtime)
		what = text_format("a Python older than 3.%d", PYTHON_OLDEST_MINOR);
	else if (major != 3 || minor > PYTHON_NEWEST_MINOR)
		what = text_format("Python %u.%u", major, minor);
	else if ((version >> 4 & 0xf) < RELEASE_CANDIDATE)
		what = text_format("a pre-release of Python 3.%u", minor);
	else if (!find_layout(plan, &loaded, runtime, minor) ||
		 !has_expected_objects(&loaded, &plan->at))
		what = text_format(
			"this build of Python 3.%u, whose objects are laid out unusually", minor);
	if (!what)
		return NULL;
	return text_format("pitop cannot name the functions of %s; it reads ordinary builds of "
			   "CPython 3.%d to 3.%d%s",
			   what, PYTHON_OLDEST_MINOR, PYTHON_NEWEST_MINOR,
			   minor >= 12 ? ", and perf maps: start it with -X perf" : "");
}
