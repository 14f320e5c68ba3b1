#include "runtimes/python/image.h"

const void *python_image_bytes(const struct elf_file *file, uint64_t address, size_t size)
{
	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		uint64_t offset = address - section.header.sh_addr;

		if (section.header.sh_type != SHT_PROGBITS ||
		    !(section.header.sh_flags & SHF_ALLOC) || offset >= section.header.sh_size ||
		    size > section.header.sh_size - offset)
			continue;
		const Elf_Data *data = elf_getdata_rawchunk(
			file->elf, (int64_t)(section.header.sh_offset + offset), size, ELF_T_BYTE);

		return data ? data->d_buf : NULL;
	}
	return NULL;
}
