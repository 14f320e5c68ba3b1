#include "symbols/names/exports.h"

static uint64_t search_table(const struct elf_file *file, uint32_t type, const char *name,
			     size_t first)
{
	struct elf_section section;
	GElf_Sym symbol;

	if (!elf_file_section_of_type(file, type, &section))
		return 0;
	Elf_Data *entries = elf_section_read(section.handle);

	for (size_t i = first; entries && i <= INT32_MAX && gelf_getsym(entries, (int)i, &symbol);
	     i++) {
		const char *found = elf_strptr(file->elf, section.header.sh_link, symbol.st_name);

		if (symbol.st_shndx != SHN_UNDEF && found && !strcmp(found, name))
			return symbol.st_value;
	}
	return 0;
}

/* The table has four words, a Bloom filter, the buckets, and a hash for each defined symbol. */
static uint64_t search_hashes(const struct elf_file *file, const Elf_Data *table, const char *name)
{
	const uint32_t *words = table->d_buf, hash = elf_gnu_hash(name);
	size_t count = table->d_size / sizeof(*words);

	if (count < 4 || !words[0])
		return 0;
	size_t buckets = 4 + 2 * (size_t)words[2], hashes = buckets + words[0];

	if (hashes > count)
		return 0;
	size_t symbol = words[buckets + hash % words[0]];

	for (; symbol && symbol >= words[1] && hashes + symbol - words[1] < count; symbol++) {
		uint32_t other = words[hashes + symbol - words[1]];

		if ((other | 1) == (hash | 1))
			return search_table(file, SHT_DYNSYM, name, symbol);
		if (other & 1)
			break;
	}
	return 0;
}

uint64_t elf_export_address(const struct elf_file *file, const char *name)
{
	struct elf_section section;

	if (!file->elf || gelf_getclass(file->elf) != ELFCLASS64)
		return 0;
	if (!elf_file_section_of_type(file, SHT_GNU_HASH, &section))
		return search_table(file, SHT_DYNSYM, name, 1);
	const Elf_Data *table = elf_section_read(section.handle);

	return table ? search_hashes(file, table, name) : 0;
}

uint64_t elf_symbol_address(const struct elf_file *file, const char *name)
{
	uint64_t address = elf_export_address(file, name);

	return address || !file->elf ? address : search_table(file, SHT_SYMTAB, name, 1);
}
