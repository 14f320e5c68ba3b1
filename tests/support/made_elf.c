#include "support/made_elf.h"

#include "symbols/architecture.h"

struct start {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr sections[4];
	char names[64];
	uint8_t code[256];
};

byte_vector made_elf(const char *name, uint32_t type, const void *contents, size_t size,
		     uint64_t claimed)
{
	struct start start = {
		.header = { { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			      EV_CURRENT },
			    ET_DYN,
			    ARCHITECTURE_MACHINE,
			    EV_CURRENT,
			    .e_phoff = offsetof(struct start, segment),
			    .e_shoff = offsetof(struct start, sections),
			    .e_ehsize = sizeof(Elf64_Ehdr),
			    .e_phentsize = sizeof(Elf64_Phdr),
			    .e_phnum = 1,
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = 4,
			    .e_shstrndx = 1 },
		.segment = { PT_LOAD, PF_R | PF_X, offsetof(struct start, code), MADE_ELF_TEXT,
			     .p_filesz = sizeof(start.code), .p_memsz = sizeof(start.code) },
		.sections = { [1] = { 0, SHT_STRTAB, .sh_offset = offsetof(struct start, names),
				      .sh_size = sizeof(start.names) },
			      { 1, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, MADE_ELF_TEXT,
				offsetof(struct start, code), sizeof(start.code) },
			      { 7, type, 0, 2 * MADE_ELF_TEXT, sizeof(start), claimed, 1,
				.sh_entsize = type == SHT_SYMTAB ? sizeof(Elf64_Sym) : 0 } },
		.names = "\0.text",
	};
	byte_vector file = { 0 };

	text_set(start.names + 7, sizeof(start.names) - 7, name);
	vector_append(&file, (const uint8_t *)&start, sizeof(start));
	vector_append(&file, contents, size);
	return file;
}
