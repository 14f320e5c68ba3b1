#include "symbols/names/go_table.h"

#define HEADER_SIZE 8
#define MODULE_TEXT 22 /* in words of the runtime's moduledata, whose first is the header */

static struct go_bytes from(struct go_bytes whole, uint64_t offset)
{
	return offset < whole.size ?
		       (struct go_bytes){ whole.bytes + offset, whole.size - offset } :
		       (struct go_bytes){ 0 };
}

/* The index-th number of a size; 0 past the end. */
static uint64_t number(struct go_bytes bytes, size_t size, size_t index)
{
	uint64_t value = 0;

	if (index < bytes.size / size)
		memcpy(&value, bytes.bytes + index * size, size);
	return value;
}

static enum go_format format_of(struct go_bytes bytes)
{
	static const uint32_t magics[] = {
		[GO_1_2] = 0xfffffffb,
		[GO_1_16] = 0xfffffffa,
		[GO_1_18] = 0xfffffff0,
		[GO_1_20] = 0xfffffff1,
	};

	if (bytes.size <= HEADER_SIZE || number(bytes, 2, 2) ||
	    (bytes.bytes[7] != 4 && bytes.bytes[7] != 8))
		return GO_NONE;
	for (enum go_format format = GO_1_2; format < ARRAY_SIZE(magics); format++)
		if (number(bytes, 4, 0) == magics[format])
			return format;
	return GO_NONE;
}

static size_t entry_size(const struct go_table *table)
{
	return table->format >= GO_1_18 ? sizeof(uint32_t) : table->pointer_size;
}

static uint64_t entry_address(const struct go_table *table, size_t index)
{
	return table->text + number(table->entries, entry_size(table), 2 * index);
}

static bool read_header(struct go_table *table, struct go_bytes bytes)
{
	*table = (struct go_table){ format_of(bytes) };
	if (!bytes.bytes || table->format == GO_NONE)
		return false;
	struct go_bytes words = from(bytes, HEADER_SIZE);
	size_t size = table->pointer_size = bytes.bytes[7];
	size_t first_offset = table->format >= GO_1_18 ? 3 : 2;

	table->instruction_size = bytes.bytes[6];
	table->count = number(words, size, 0);
	table->text = table->format >= GO_1_18 ? number(words, size, 2) : 0;
	if (table->format == GO_1_2) {
		table->names = table->values = table->records = bytes;
		table->entries = from(words, size);
	} else {
		table->names = from(bytes, number(words, size, first_offset));
		table->values = from(bytes, number(words, size, first_offset + 3));
		table->entries = table->records =
			from(bytes, number(words, size, first_offset + 4));
	}
	return table->count && table->count < table->entries.size / entry_size(table) / 2;
}

struct found_section {
	struct go_bytes contents;
	uint64_t address;
	bool too_large;
};

static struct found_section find_section(const struct elf_file *file, const char *name)
{
	struct elf_section section;

	if (!elf_file_section_named(file, name, &section))
		return (struct found_section){ 0 };
	if (section.header.sh_size > MIB(LIMIT_GO_TABLE_MIB) ||
	    elf_section_is_too_large(section.handle))
		return (struct found_section){ .too_large = true };
	Elf_Data *data = elf_section_read(section.handle);

	return data ? (struct found_section){ { data->d_buf, data->d_size },
					      section.header.sh_addr } :
		      (struct found_section){ 0 };
}

/* A C linker puts the table of a position-independent program among other data. */
static bool find_header(struct go_table *table, const struct elf_file *file,
			struct found_section *found)
{
	static const char *const own_sections[] = { ".gopclntab", ".data.rel.ro.gopclntab" };
	struct elf_section section;

	array_for_each(name, own_sections) {
		*found = find_section(file, *name);
		if (found->too_large || read_header(table, found->contents))
			return !found->too_large;
	}
	if (!elf_file_section_named(file, ".go.buildinfo", &section))
		return false;
	*found = find_section(file, ".data.rel.ro");
	for (size_t at = 0; at < found->contents.size; at += HEADER_SIZE) {
		if (read_header(table, from(found->contents, at))) {
			found->address += at;
			return true;
		}
	}
	return false;
}

/* What the loader writes at an address, less the load bias; `linked` if it writes nothing. */
static uint64_t relocated(const struct elf_file *file, uint64_t place, uint64_t linked)
{
	struct elf_section section;
	GElf_Rela relocation;

	if (linked || !elf_file_section_of_type(file, SHT_RELA, &section))
		return linked;
	Elf_Data *data = elf_section_read(section.handle);

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++)
		if (relocation.r_offset == place)
			return relocation.r_addend;
	return 0;
}

/* The start of the code is in the header or, from Go 1.26, in the record of the module. */
static uint64_t find_text(const struct go_table *table, const struct elf_file *file,
			  uint64_t header)
{
	struct found_section module = find_section(file, ".go.module");
	uint64_t size = table->pointer_size;

	if (module.contents.size &&
	    relocated(file, module.address, number(module.contents, size, 0)) == header)
		return relocated(file, module.address + MODULE_TEXT * size,
				 number(module.contents, size, MODULE_TEXT));
	return relocated(file, header + HEADER_SIZE + 2 * size, 0);
}

bool go_table_open(struct go_table *table, const struct elf_file *file)
{
	struct elf_section code;
	struct found_section header = { 0 };

	if (file->elf && find_header(table, file, &header)) {
		if (table->format >= GO_1_18 && !table->text)
			table->text = find_text(table, file, header.address);
		if (elf_file_code_section_at(file, entry_address(table, 0), &code))
			return true;
	}
	*table = (struct go_table){ GO_NONE, .too_large = header.too_large };
	return false;
}

bool go_table_function(const struct go_table *table, size_t index, struct go_function *function)
{
	size_t size = entry_size(table);
	struct go_bytes record = from(table->records, number(table->entries, size, 2 * index + 1));
	struct go_bytes fields = from(record, size);
	struct go_bytes name = from(table->names, number(fields, sizeof(uint32_t), 0));

	*function =
		(struct go_function){ entry_address(table, index), entry_address(table, index + 1),
				      (const char *)name.bytes, fields };
	return fields.size && name.size && function->start < function->end &&
	       memchr(name.bytes, '\0', MIN(name.size, UINT16_MAX));
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (entry_address(table, middle) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && go_table_function(table, low - 1, function) && address < function->end;
}
