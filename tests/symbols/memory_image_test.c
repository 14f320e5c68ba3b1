#include "symbols/files/memory_image.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <unistd.h>

#include "base/file.h"
#include "os/memory_map.h"
#include "support/scratch.h"
#include "symbols/elf_file.h"
#include "symbols/files/loaded_sections.h"

static void assert_same_section(const struct elf_file *one, const struct elf_file *other,
				const char *name)
{
	struct elf_section first, second;

	cr_assert(elf_file_section_named(one, name, &first) &&
			  elf_file_section_named(other, name, &second),
		  "%s", name);
	cr_assert_eq(first.header.sh_addr, second.header.sh_addr, "%s", name);
	/* The mark that ends .eh_frame is left out. */
	cr_assert_leq(first.header.sh_size - second.header.sh_size, sizeof(uint32_t), "%s", name);
}

Test(memory_image, of_the_c_library_has_the_tables_of_its_file)
{
	AUTO_MEMORY_MAP struct memory_map map;
	AUTO_MEMORY_IMAGE struct memory_image image = NO_MEMORY_IMAGE;
	struct elf_file original, rebuilt;
	size_t size;

	cr_assert(memory_map_read(&map, getpid()));
	const struct code_mapping *code =
		&memory_map_find(&map, (uintptr_t)dlsym(RTLD_DEFAULT, "getppid"))->mapping;
	AUTO_CLOSE int fd = file_open_regular(code->path);

	cr_assert(memory_image_find(&image, getpid(), code) && memory_image_starts_as(&image, fd));
	cr_assert_null(memory_image_rebuild(&image, 1 << 16, &size), "it is over the limit");
	cr_assert_gt(size, 1 << 16);
	char *bytes = scratch_keep(memory_image_rebuild(&image, 1 << 30, &size));

	cr_assert(elf_file_open(&original, fd) && elf_file_open_image(&rebuilt, bytes, size));
	cr_assert_str_eq(rebuilt.build_id, original.build_id);
	assert_same_section(&original, &rebuilt, ".dynsym");
	assert_same_section(&original, &rebuilt, ".dynstr");
	assert_same_section(&original, &rebuilt, ".eh_frame");
	elf_file_close(&original);
	elf_file_close(&rebuilt);
}

Test(memory_image, never_has_a_section_outside_itself_whatever_the_process_wrote)
{
	size_t size;
	const char *library = scratch_read(built_path("tests/programs/twins/libalpha.so"), &size);
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)library;
	unsigned int seed = 1;

	for (int round = 0; round < 2000; round++) {
		struct loaded_file file = { 0 };
		Elf64_Ehdr after;
		Elf64_Shdr section;

		vector_extend(&file.bytes, size, 0);
		memcpy(file.bytes.items, library, size);
		/* Half of the damage goes to the first page, where most of the tables are. */
		for (int i = 0; i < 60; i++)
			file.bytes.items[rand_r(&seed) % (i % 2 ? size : 1024)] =
				(char)rand_r(&seed);
		vector_extend(&file.segments, header->e_phnum, 0);
		memcpy(file.segments.items, file.bytes.items + header->e_phoff,
		       header->e_phnum * sizeof(Elf64_Phdr));
		loaded_sections_add(&file);
		memcpy(&after, file.bytes.items, sizeof(after));
		for (size_t i = 0; i < after.e_shnum; i++) {
			memcpy(&section, file.bytes.items + after.e_shoff + i * sizeof(section),
			       sizeof(section));
			if (section.sh_offset > file.bytes.count ||
			    section.sh_size > file.bytes.count - section.sh_offset)
				cr_assert_fail("round %d", round);
		}
		vector_free(&file.bytes);
		vector_free(&file.segments);
	}
}
