#include "symbols/files/loaded_sections.h"

#include "symbols/cfi/frame_index.h"

struct builder {
	struct loaded_file *file;
	VECTOR(Elf64_Shdr) sections;
	VECTOR(char) names;
};

struct dynamic_tables {
	uint64_t symbols, strings, strings_size, hash, gnu_hash;
};

/* The bytes at a link-time address, or NULL if there are not that many. */
static char *bytes_at(const struct loaded_file *file, uint64_t address, uint64_t size)
{
	vector_for_each(segment, &file->segments) {
		uint64_t into = address - segment->p_vaddr, offset = segment->p_offset + into;

		if (segment->p_type == PT_LOAD && into < segment->p_filesz &&
		    size <= segment->p_filesz - into && offset <= file->bytes.count &&
		    size <= file->bytes.count - offset)
			return file->bytes.items + offset;
	}
	return NULL;
}

static bool read_bytes(const struct loaded_file *file, uint64_t address, void *value, size_t size)
{
	const char *bytes = bytes_at(file, address, size);

	if (bytes)
		memcpy(value, bytes, size);
	return bytes;
}

#define READ(file, address, value) read_bytes(file, address, value, sizeof(*(value)))

static uint32_t add_name(struct builder *builder, const char *name)
{
	size_t at = builder->names.count;

	vector_append(&builder->names, name, strlen(name) + 1);
	return at;
}

/* Returns its index, or SHN_UNDEF if it does not lie in what was loaded. */
static uint32_t add_section(struct builder *builder, const char *name, Elf64_Shdr section)
{
	const char *bytes = bytes_at(builder->file, section.sh_addr, section.sh_size);

	if (!bytes || !section.sh_size)
		return SHN_UNDEF;
	section.sh_name = add_name(builder, name);
	section.sh_offset = bytes - builder->file->bytes.items;
	section.sh_flags |= SHF_ALLOC;
	vector_push(&builder->sections, section);
	return builder->sections.count - 1;
}

static void add_frame_table(struct builder *builder, const Elf64_Phdr *segment)
{
	struct frame_index index =
		frame_index_read(bytes_at(builder->file, segment->p_vaddr, segment->p_filesz),
				 segment->p_filesz, segment->p_vaddr);
	uint64_t start = index.table, end = start;

	if (!index.has_table)
		return;
	for (uint32_t length;
	     READ(builder->file, end, &length) && length &&
	     bytes_at(builder->file, start, end - start + sizeof(length) + length);)
		end += sizeof(length) + length;
	add_section(
		builder, ".eh_frame",
		(Elf64_Shdr){ .sh_type = SHT_PROGBITS, .sh_addr = start, .sh_size = end - start });
}

static struct dynamic_tables find_tables(const struct loaded_file *file, uint64_t address)
{
	struct dynamic_tables tables = { 0 };

	for (Elf64_Dyn entry; READ(file, address, &entry) && entry.d_tag != DT_NULL;
	     address += sizeof(entry)) {
		/* glibc's loader adds the bias to these in place, and musl's does not. */
		uint64_t value = entry.d_un.d_val;
		uint64_t table = value >= file->bias ? value - file->bias : value;

		if (entry.d_tag == DT_SYMTAB)
			tables.symbols = table;
		else if (entry.d_tag == DT_STRTAB)
			tables.strings = table;
		else if (entry.d_tag == DT_STRSZ)
			tables.strings_size = value;
		else if (entry.d_tag == DT_HASH)
			tables.hash = table;
		else if (entry.d_tag == DT_GNU_HASH)
			tables.gnu_hash = table;
	}
	return tables;
}

/* The last symbol ends the chain of the highest bucket. */
static uint64_t count_by_gnu_hash(const struct loaded_file *file, uint64_t address)
{
	struct {
		uint32_t buckets, first_symbol, filter_words, filter_shift;
	} table;
	uint32_t word;
	uint64_t last = 0;

	if (!READ(file, address, &table))
		return 0;
	address += sizeof(table) + table.filter_words * sizeof(uint64_t);
	for (uint32_t i = 0; i < table.buckets; i++, address += sizeof(word)) {
		if (!READ(file, address, &word))
			return 0;
		last = MAX(last, word);
	}
	for (; last >= table.first_symbol &&
	       READ(file, address + (last - table.first_symbol) * sizeof(word), &word);
	     last++)
		if (word & 1)
			return last + 1;
	return 0;
}

static uint64_t count_symbols(const struct loaded_file *file, const struct dynamic_tables *tables)
{
	uint32_t chains;

	if (tables->gnu_hash)
		return count_by_gnu_hash(file, tables->gnu_hash);
	return tables->hash && READ(file, tables->hash + sizeof(chains), &chains) ? chains : 0;
}

static void add_symbols(struct builder *builder, uint64_t dynamic)
{
	struct dynamic_tables tables = find_tables(builder->file, dynamic);
	uint32_t strings = add_section(builder, ".dynstr",
				       (Elf64_Shdr){ .sh_type = SHT_STRTAB,
						     .sh_addr = tables.strings,
						     .sh_size = tables.strings_size });

	if (strings == SHN_UNDEF || !tables.symbols)
		return;
	add_section(
		builder, ".dynsym",
		(Elf64_Shdr){ .sh_type = SHT_DYNSYM,
			      .sh_addr = tables.symbols,
			      .sh_size = count_symbols(builder->file, &tables) * sizeof(Elf64_Sym),
			      .sh_link = strings,
			      .sh_entsize = sizeof(Elf64_Sym) });
}

static void add_segment(struct builder *builder, const Elf64_Phdr *segment)
{
	Elf64_Shdr section = { .sh_type = SHT_PROGBITS,
			       .sh_addr = segment->p_vaddr,
			       .sh_size = segment->p_filesz };

	if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
		section.sh_flags = SHF_EXECINSTR;
		add_section(builder, ".text", section);
	} else if (segment->p_type == PT_NOTE) {
		section.sh_type = SHT_NOTE;
		section.sh_addralign = segment->p_align;
		add_section(builder, ".note", section);
	} else if (segment->p_type == PT_GNU_EH_FRAME) {
		add_section(builder, ".eh_frame_hdr", section);
		add_frame_table(builder, segment);
	}
}

/* Returns the offset at which they start. */
static uint64_t append(struct loaded_file *file, const void *bytes, size_t size)
{
	size_t at = roundup(file->bytes.count, sizeof(uint64_t));

	vector_extend(&file->bytes, at + size, 0);
	memcpy(file->bytes.items + at, bytes, size);
	return at;
}

void loaded_sections_add(struct loaded_file *file)
{
	struct builder builder = { file };
	uint64_t dynamic = 0;
	Elf64_Ehdr header;

	vector_push(&builder.sections, (Elf64_Shdr){ .sh_name = add_name(&builder, "") });
	vector_for_each(segment, &file->segments) {
		add_segment(&builder, segment);
		if (segment->p_type == PT_DYNAMIC)
			dynamic = segment->p_vaddr;
	}
	if (dynamic)
		add_symbols(&builder, dynamic);
	Elf64_Shdr names = { .sh_name = add_name(&builder, ".shstrtab"), .sh_type = SHT_STRTAB };

	names.sh_size = builder.names.count;
	names.sh_offset = append(file, builder.names.items, builder.names.count);
	vector_push(&builder.sections, names);

	memcpy(&header, file->bytes.items, sizeof(header));
	header.e_shentsize = sizeof(Elf64_Shdr);
	header.e_shnum = builder.sections.count;
	header.e_shstrndx = builder.sections.count - 1;
	header.e_shoff =
		append(file, builder.sections.items, builder.sections.count * sizeof(Elf64_Shdr));
	memcpy(file->bytes.items, &header, sizeof(header));
	vector_free(&builder.sections);
	vector_free(&builder.names);
}
