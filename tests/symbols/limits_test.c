/* ELF files that would take much memory, most of them by holes that let them claim gigabytes. */
#include <criterion/criterion.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "support/made_elf.h"
#include "support/scratch.h"
#include "symbols/binary.h"

#define HUGE_SIZE (3ULL << 29)

/* Takes the bytes, and loads every table. Returns whether the file counts as ELF. */
static bool load(byte_vector file)
{
	const char *path = scratch_write_bytes("holes", scratch_keep(file.items), file.count);
	struct rusage usage;

	cr_assert_eq(truncate(path, 2 * HUGE_SIZE), 0);
	struct binary *binary = binary_from_file(path, file_open_regular(path));
	bool is_elf = binary->file.elf;

	cr_assert_eq(binary_symbols(binary)->count + binary_ranges(binary)->count, 0);
	cr_assert(is_elf || binary_lack(binary) == BINARY_TOO_LARGE);
	binary_eh_frame(binary);
	binary_free(binary);
	getrusage(RUSAGE_SELF, &usage);
	cr_assert_lt(usage.ru_maxrss, 500 << 10);
	return is_elf;
}

Test(elf_limits, a_table_that_is_too_large_is_not_read)
{
	cr_assert(load(made_elf(".symtab", SHT_SYMTAB, NULL, 0, HUGE_SIZE)));
	cr_assert(load(made_elf(".debug_frame", SHT_PROGBITS, NULL, 0, HUGE_SIZE)));
}

Test(elf_limits, a_file_is_refused_for_what_the_libraries_would_read)
{
	cr_assert(load(made_elf(".strtab", SHT_STRTAB, NULL, 0, 1 << 20)));
	cr_assert_not(load(made_elf(".strtab", SHT_STRTAB, NULL, 0, HUGE_SIZE)));
	cr_assert_not(load(made_elf(".note", SHT_NOTE, NULL, 0, HUGE_SIZE)));
	cr_assert_not(load(made_elf(".eh_frame", SHT_PROGBITS, NULL, 0, HUGE_SIZE)));
	cr_assert_not(load(made_elf(".gnu_debuglink", SHT_PROGBITS, NULL, 0, HUGE_SIZE)));
}

Test(elf_limits, a_file_is_refused_for_its_headers)
{
	byte_vector many = made_elf("", SHT_NULL, NULL, 0, 0);
	byte_vector frames = made_elf("", SHT_NULL, NULL, 0, 0);
	Elf64_Ehdr *header = (Elf64_Ehdr *)many.items;

	header->e_shnum = 0;
	((Elf64_Shdr *)(many.items + header->e_shoff))->sh_size = 20 << 20;
	((Elf64_Phdr *)(frames.items + header->e_phoff))->p_type = PT_GNU_EH_FRAME;
	cr_assert_not(load(many));
	cr_assert_not(load(frames));
}

Test(elf_limits, a_file_that_libdw_reads_whole_leaves_nothing_behind)
{
	size_t size, before = 0;
	char *bytes = scratch_read(built_path("tests/programs/inlining"), &size);

	for (char *name; (name = memmem(bytes, size, ".eh_frame", sizeof(".eh_frame")));)
		*name = '_';
	const char *path = scratch_write_bytes("renamed", bytes, size);

	for (int i = 0; i < 200; i++) {
		struct binary *binary = binary_from_file(path, file_open_regular(path));

		cr_assert(binary_symbols(binary)->count && binary_eh_frame(binary));
		binary_free(binary);
		if (i == 50)
			before = mallinfo2().uordblks;
	}
	cr_assert_lt(mallinfo2().uordblks, before + 50000);
}
