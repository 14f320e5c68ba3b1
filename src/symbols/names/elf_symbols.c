#include "symbols/names/elf_symbols.h"

#include "symbols/architecture.h"

/* From the symbol to the end of its section; 0 if that is not code. */
static uint64_t room_in_section(const struct elf_file *file, const GElf_Sym *symbol)
{
	GElf_Shdr header;

	if (!gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &header) ||
	    !(header.sh_flags & SHF_EXECINSTR) ||
	    symbol->st_value - header.sh_addr >= header.sh_size)
		return 0;
	return header.sh_addr + header.sh_size - symbol->st_value;
}

static enum symbol_binding binding_of(const GElf_Sym *symbol)
{
	if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL)
		return SYMBOL_LOCAL;
	return GELF_ST_BIND(symbol->st_info) == STB_WEAK ? SYMBOL_WEAK : SYMBOL_GLOBAL;
}

bool elf_symbols_add(symbol_table *table, const struct elf_file *file, uint32_t section_type)
{
	struct elf_section section;
	GElf_Sym symbol;

	if (!elf_file_section_of_type(file, section_type, &section))
		return false;
	Elf_Data *symbols = elf_getdata(section.handle, NULL);

	for (int i = 1; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);

		/* Hand-written assembly often leaves out the type, the size or both. */
		if (symbol.st_shndx == SHN_UNDEF ||
		    (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
			continue;
		uint64_t size = symbol.st_size ?: room_in_section(file, &symbol);
		const char *name = elf_strptr(file->elf, section.header.sh_link, symbol.st_name);

		/* In .dynsym the next symbol is far from being the next function. */
		if (size && !symbol.st_size && section_type == SHT_DYNSYM)
			size = 1;
		if (size && name && *name && !architecture_is_marker(name))
			vector_push(table, (struct symbol){ .start = symbol.st_value,
							    .name = name,
							    .size = MIN(size, UINT32_MAX),
							    .binding = binding_of(&symbol),
							    .unsized = !symbol.st_size });
	}
	return true;
}
