#include "runtimes/python/builtins.h"

#include "base/text.h"
#include "runtimes/python/image.h"

#define LONGEST_NAME 64
#define LARGEST_DATA (64 << 20)
#define SHARED_FUNCTION (NO_ID - 1)

#define METHOD_WORDS 4	   /* a PyMethodDef: name, function, flags, documentation */
#define METHOD_FLAGS 0x2bf /* without METH_COEXIST, which marks an operator's own function */
#define SLOT_METHODS 64	   /* Py_tp_methods */
#define HIGHEST_SLOT 128
#define SPECIFICATION_SLOTS 3 /* the word in a PyType_Spec, which starts with the name */

#ifdef __x86_64__
#define RELOCATION_RELATIVE R_X86_64_RELATIVE
#else
#define RELOCATION_RELATIVE R_AARCH64_RELATIVE
#endif

static uint64_t word_at(const struct python_builtins *builtins, size_t index)
{
	return index < builtins->words.count ? builtins->words.items[index] : 0;
}

static void relocate(struct python_builtins *builtins, const struct elf_file *file)
{
	struct elf_section section;
	GElf_Rela relocation;

	if (!elf_file_section_named(file, ".rela.dyn", &section))
		return;
	Elf_Data *table = elf_section_read(section.handle);

	for (int i = 0; table && gelf_getrela(table, i, &relocation); i++) {
		uint64_t index = (relocation.r_offset - builtins->start) / sizeof(uint64_t);

		if (GELF_R_TYPE(relocation.r_info) == RELOCATION_RELATIVE &&
		    index < builtins->words.count)
			builtins->words.items[index] = relocation.r_addend;
	}
}

/* The first method of the table that has this one. A table ends with an entry of zeros. */
static size_t table_start(const struct python_builtins *builtins, size_t method)
{
	while (word_at(builtins, method - METHOD_WORDS) &&
	       word_at(builtins, method - METHOD_WORDS + 2) - 1 < 0x400 &&
	       word_at(builtins, method - METHOD_WORDS + 1) >= 0x400)
		method -= METHOD_WORDS;
	return method;
}

void python_builtins_load(struct python_builtins *builtins, struct binary *binary)
{
	const struct elf_file *file = &binary->file;
	struct elf_section data, constants;

	if (!elf_file_section_named(file, ".data", &data) || data.header.sh_size > LARGEST_DATA ||
	    !elf_file_section_named(file, ".rodata", &constants))
		return;
	const void *bytes = python_image_bytes(file, data.header.sh_addr, data.header.sh_size);

	if (!bytes)
		return;
	builtins->start = data.header.sh_addr;
	vector_extend(&builtins->words, data.header.sh_size / sizeof(uint64_t), 0);
	memcpy(builtins->words.items, bytes, builtins->words.count * sizeof(uint64_t));
	relocate(builtins, file);
	const function_ranges *ranges = binary_ranges(binary);

	for (size_t i = 0, table = 0, last = 0; i + METHOD_WORDS <= builtins->words.count; i++) {
		const uint64_t *method = builtins->words.items + i;

		if (method[0] - constants.header.sh_addr >= constants.header.sh_size ||
		    !method[2] || method[2] & ~(uint64_t)METHOD_FLAGS)
			continue;
		const struct function_range *range = function_ranges_find(ranges, method[1]);

		if (!range || range->start != method[1])
			continue;
		if (i != last + METHOD_WORDS)
			table = i;
		last = i;
		/* Within one table it is a second name for the same, as lock.__enter__ is. */
		if (map64_intern(&builtins->by_address, method[1], i) < table)
			map64_set(&builtins->by_address, method[1], SHARED_FUNCTION);
	}
}

/* The text at that address, if it could be a dotted name. */
static const char *name_at(const struct elf_file *file, uint64_t address)
{
	const char *text = address ? python_image_bytes(file, address, LONGEST_NAME) : NULL;

	if (!text || !*text || !memchr(text, 0, LONGEST_NAME))
		return NULL;
	for (const char *at = text; *at; at++)
		if (*at != '_' && *at != '.' && (*at < '0' || *at > '9') &&
		    ((*at | 32) < 'a' || (*at | 32) > 'z'))
			return NULL;
	return text;
}

/* The index of the first word that points to that word; or one that is out of range. */
static size_t pointer_to(const struct python_builtins *builtins, size_t index)
{
	vector_for_each(word, &builtins->words)
		if (*word == builtins->start + index * sizeof(*word))
			return word - builtins->words.items;
	return SIZE_MAX / 2;
}

/* A table of methods belongs to a module, to the specification of a type, or to a type. */
static const char *owner_of(const struct python_builtins *builtins, const struct elf_file *file,
			    const struct python_offsets *at, size_t table)
{
	size_t pointer = pointer_to(builtins, table);
	const char *module = name_at(
		file,
		word_at(builtins, pointer - (at->definition_methods - at->definition_name) / 8));

	if (module)
		return module;
	if (word_at(builtins, pointer - 1) != SLOT_METHODS)
		return name_at(file,
			       word_at(builtins, pointer - (at->type_methods - at->type_name) / 8));
	size_t slots = pointer - 1;

	while (word_at(builtins, slots - 2) - 1 < HIGHEST_SLOT)
		slots -= 2;
	return name_at(file, word_at(builtins, pointer_to(builtins, slots) - SPECIFICATION_SLOTS));
}

char *python_builtin_name(const struct python_builtins *builtins, const struct elf_file *file,
			  const struct python_offsets *at, uint64_t function)
{
	uint32_t method = map64_get(&builtins->by_address, function);
	const char *name = name_at(file, word_at(builtins, method));
	const char *owner =
		name ? owner_of(builtins, file, at, table_start(builtins, method)) : NULL;

	return owner ? text_format("%s.%s", owner, name) : name ? text_copy(name) : NULL;
}

void python_builtins_free(struct python_builtins *builtins)
{
	vector_free(&builtins->words);
	map64_free(&builtins->by_address);
}
