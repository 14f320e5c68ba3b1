#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <stdio.h>

#include "base/text.h"

static void read_build_id(struct elf_file *file)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);

	for (ssize_t i = 0; i < MIN(size, BUILD_ID_TEXT_SIZE / 2); i++)
		snprintf(file->build_id + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
}

bool elf_section_has_stubs(const struct elf_section *section)
{
	return text_starts_with(section->name, ".plt") || !strcmp(section->name, ".iplt");
}

static void find_stubs(struct elf_file *file)
{
	file->stubs_start = UINT64_MAX;
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		if (!elf_section_has_stubs(&section))
			continue;
		file->stubs_start = MIN(file->stubs_start, section.header.sh_addr);
		file->stubs_end =
			MAX(file->stubs_end, section.header.sh_addr + section.header.sh_size);
	}
}

static bool read_headers(struct elf_file *file, Elf *elf)
{
	size_t count;
	GElf_Phdr segment;

	*file = (struct elf_file){ .elf = elf };
	if (!elf || !gelf_getehdr(elf, &file->header) || elf_getphdrnum(elf, &count)) {
		elf_file_close(file);
		return false;
	}
	if (elf_getshdrstrndx(elf, &file->section_names))
		file->section_names = SHN_UNDEF;
	for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			vector_push(&file->segments,
				    (struct code_segment){ segment.p_offset, segment.p_vaddr,
							   segment.p_filesz });
	read_build_id(file);
	find_stubs(file);
	return true;
}

bool elf_file_open(struct elf_file *file, int fd)
{
	elf_version(EV_CURRENT);
	return read_headers(file, elf_begin(fd, ELF_C_READ, NULL));
}

bool elf_file_open_image(struct elf_file *file, char *image, size_t size)
{
	elf_version(EV_CURRENT);
	return read_headers(file, elf_memory(image, size));
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	vector_free(&file->segments);
	*file = (struct elf_file){ 0 };
}

bool elf_file_address(const struct elf_file *file, uint64_t file_offset, uint64_t *address)
{
	vector_for_each(segment, &file->segments) {
		if (file_offset - segment->file_offset < segment->size) {
			*address = file_offset - segment->file_offset + segment->address;
			return true;
		}
	}
	return false;
}

bool elf_file_next_section(const struct elf_file *file, struct elf_section *section)
{
	section->handle = elf_nextscn(file->elf, section->handle);
	if (!section->handle || !gelf_getshdr(section->handle, &section->header))
		return false;
	section->name = elf_strptr(file->elf, file->section_names, section->header.sh_name) ?: "";
	return true;
}

bool elf_file_section_named(const struct elf_file *file, const char *name,
			    struct elf_section *section)
{
	for (section->handle = NULL; elf_file_next_section(file, section);)
		if (section->header.sh_type != SHT_NOBITS && !strcmp(section->name, name))
			return true;
	return false;
}

bool elf_file_section_of_type(const struct elf_file *file, uint32_t type,
			      struct elf_section *section)
{
	for (section->handle = NULL; elf_file_next_section(file, section);)
		if (section->header.sh_type == type)
			return true;
	return false;
}

bool elf_file_code_section_at(const struct elf_file *file, uint64_t address,
			      struct elf_section *section)
{
	for (section->handle = NULL; elf_file_next_section(file, section);)
		if (section->header.sh_type == SHT_PROGBITS &&
		    section->header.sh_flags & SHF_EXECINSTR &&
		    address - section->header.sh_addr < section->header.sh_size)
			return true;
	return false;
}
