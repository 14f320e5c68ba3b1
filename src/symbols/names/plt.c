#include "symbols/names/plt.h"

#include "symbols/architecture.h"

static const char *relocation_symbol(const struct elf_file *file, const GElf_Shdr *relocations,
				     size_t index)
{
	Elf_Scn *symbols = elf_getscn(file->elf, relocations->sh_link);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!index || !gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(elf_section_read(symbols), (int)index, &symbol))
		return NULL;
	return elf_strptr(file->elf, header.sh_link, symbol.st_name);
}

static bool search_relocations(const struct elf_file *file, const struct elf_section *section,
			       uint64_t slot, struct plt_stub *stub)
{
	Elf_Data *data = elf_section_read(section->handle);
	GElf_Rela relocation;

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		if (relocation.r_offset == slot) {
			stub->target = relocation_symbol(file, &section->header,
							 GELF_R_SYM(relocation.r_info));
			stub->resolver = relocation.r_addend;
			return true;
		}
	}
	return false;
}

/* The small table of the PLT's own relocations usually has it, which saves reading the large. */
static bool find_target(const struct elf_file *file, uint64_t slot, struct plt_stub *stub)
{
	struct elf_section section;

	if (elf_file_section_named(file, ".rela.plt", &section) &&
	    search_relocations(file, &section, slot, stub))
		return true;
	return elf_file_section_named(file, ".rela.dyn", &section) &&
	       search_relocations(file, &section, slot, stub);
}

bool plt_find_stub(const struct elf_file *file, uint64_t address, struct plt_stub *stub)
{
	struct elf_section section;
	uint64_t slot;

	if (address < file->stubs_start || address >= file->stubs_end ||
	    file->header.e_machine != ARCHITECTURE_MACHINE ||
	    !elf_file_code_section_at(file, address, &section) || !elf_section_has_stubs(&section))
		return false;
	Elf_Data *code = elf_section_read(section.handle);

	if (!code)
		return false;
	struct stub_layout layout = architecture_stub_layout(code->d_buf, code->d_size);
	size_t size = layout.size, offset = address - section.header.sh_addr;

	if (offset < layout.first)
		return false;
	offset -= (offset - layout.first) % size;
	stub->start = section.header.sh_addr + offset;
	return offset + size <= code->d_size &&
	       architecture_stub_slot((const uint8_t *)code->d_buf + offset, size, stub->start,
				      &slot) &&
	       find_target(file, slot, stub);
}
