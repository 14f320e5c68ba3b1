/* ELF files that would take much memory, most of them by holes that let them claim gigabytes. */
#include <criterion/criterion.h>
#include <lzma.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "support/made_elf.h"
#include "support/scratch.h"
#include "symbols/binary.h"

#define HUGE_SIZE (3ULL << 29)

/* Takes the bytes, and loads every table. */
static limit_set load(byte_vector file)
{
	const char *path = scratch_write_bytes("holes", scratch_keep(file.items), file.count);
	struct rusage usage;

	cr_assert_eq(truncate(path, 2 * HUGE_SIZE), 0);
	struct binary *binary = binary_from_file(path, file_open_regular(path));

	cr_assert_eq(binary_symbols(binary)->count + binary_ranges(binary)->count, 0);
	binary_eh_frame(binary);
	binary_debug_frame(binary);
	limit_set limits = binary_limits(binary);

	cr_assert_not(binary_is_unreadable(binary));
	cr_assert_eq(!binary->file.elf, !!(limits & (LIMIT_ELF | LIMIT_SECTIONS)));
	binary_free(binary);
	getrusage(RUSAGE_SELF, &usage);
	cr_assert_lt(usage.ru_maxrss, 500 << 10);
	return limits;
}

static limit_set load_hole(const char *name, uint32_t type, uint64_t size)
{
	return load(made_elf(name, type, NULL, 0, size));
}

Test(elf_limits, a_table_that_is_too_large_is_not_read)
{
	cr_assert_eq(load_hole(".symtab", SHT_SYMTAB, HUGE_SIZE), LIMIT_TABLE);
	cr_assert_eq(load_hole(".plt", SHT_PROGBITS, HUGE_SIZE), LIMIT_TABLE);
	cr_assert_eq(load_hole(".debug_frame", SHT_PROGBITS, HUGE_SIZE),
		     LIMIT_TABLE | LIMIT_DEBUG_FRAME);
}

/* A table of Go 1.2 with one function. */
Test(elf_limits, a_go_table_has_512_mib)
{
	static const uint64_t header[] = { 0x08010000fffffffb, 1, MADE_ELF_TEXT };

	cr_assert_not(load(made_elf(".gopclntab", SHT_PROGBITS, header, sizeof(header), MIB(1))));
	cr_assert_eq(
		load(made_elf(".gopclntab", SHT_PROGBITS, header, sizeof(header), MIB(512) + 1)),
		LIMIT_GO_TABLE);
}

/* An ELF file of that size, nearly all zeros, packed inside another. */
static limit_set load_packed(size_t size)
{
	AUTO_VECTOR byte_vector inner = made_elf("", SHT_NULL, NULL, 0, 0);
	uint8_t packed[65536];
	size_t packed_size = 0;

	vector_extend(&inner, size, 0);
	cr_assert_eq(lzma_easy_buffer_encode(0, LZMA_CHECK_NONE, NULL, inner.items, size, packed,
					     &packed_size, sizeof(packed)),
		     LZMA_OK);
	vector_free(&inner);
	return load(made_elf(".gnu_debugdata", SHT_PROGBITS, packed, packed_size, packed_size));
}

Test(elf_limits, mini_debug_info_of_64_mib_is_unpacked)
{
	cr_assert_not(load_packed(MIB(64)));
}

Test(elf_limits, mini_debug_info_of_more_is_not)
{
	cr_assert_eq(load_packed(MIB(64) + 1), LIMIT_PACKED_SYMBOLS);
	cr_assert_eq(load_hole(".gnu_debugdata", SHT_PROGBITS, MIB(64) + 1), LIMIT_PACKED_SYMBOLS);
}

Test(elf_limits, a_file_is_refused_for_what_the_libraries_would_read)
{
	cr_assert_not(load_hole(".strtab", SHT_STRTAB, MIB(1)));
	cr_assert_eq(load_hole(".strtab", SHT_STRTAB, HUGE_SIZE), LIMIT_ELF);
	cr_assert_eq(load_hole(".note", SHT_NOTE, HUGE_SIZE), LIMIT_ELF);
	cr_assert_eq(load_hole(".eh_frame", SHT_PROGBITS, HUGE_SIZE), LIMIT_ELF);
	cr_assert_eq(load_hole(".gnu_debuglink", SHT_PROGBITS, HUGE_SIZE), LIMIT_ELF);
}

Test(elf_limits, a_file_is_refused_for_its_headers)
{
	byte_vector many = made_elf("", SHT_NULL, NULL, 0, 0);
	byte_vector frames = made_elf("", SHT_NULL, NULL, 0, 0);
	Elf64_Ehdr *header = (Elf64_Ehdr *)many.items;

	header->e_shnum = 0;
	((Elf64_Shdr *)(many.items + header->e_shoff))->sh_size = 20 << 20;
	((Elf64_Phdr *)(frames.items + header->e_phoff))->p_type = PT_GNU_EH_FRAME;
	cr_assert_eq(load(many), LIMIT_SECTIONS);
	cr_assert_eq(load(frames), LIMIT_ELF);
}

Test(elf_limits, are_not_blamed_for_a_file_of_another_format)
{
	byte_vector file = made_elf("", SHT_NULL, NULL, 0, 0);
	Elf64_Ehdr *header = scratch_keep(file.items);

	header->e_shnum = header->e_ident[EI_MAG0] = header->e_ident[EI_DATA] = 0;
	const char *path = scratch_write_bytes("other", header, file.count);
	struct binary *binary = binary_from_file(path, file_open_regular(path));

	cr_assert(binary_is_unreadable(binary) && !binary_limits(binary));
	binary_free(binary);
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

Test(elf_limits, each_has_words_of_its_own)
{
	for (limit_set limit = 1; limit <= LIMIT_JIT_FUNCTION; limit <<= 1)
		cr_assert_gt(strlen(scratch_keep(limit_explain("app", limit))), 40, "%x", limit);
	cr_assert_str_eq(
		scratch_keep(limit_explain("/bin/app", LIMIT_GO_TABLE | LIMIT_REMEMBERED)),
		"app (its Go table is over 512 MiB, so Go code may lack names and callers; "
		"its unwind table remembers over 1,024 states at once, so stacks that need "
		"it may be [truncated])");
}
