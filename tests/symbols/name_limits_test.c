/* The limits of docs/limits.md on what gives code its names, each at its edge. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "support/made_elf.h"
#include "support/scratch.h"
#include "symbols/names/go_table.h"
#include "symbols/names/jit_file.h"
#include "symbols/names/mangling/demangle.h"

#define MIB (1L << 20)

static struct jit_map map;
static struct jit_file file;

/* The scratch folder stands in for the process's /tmp. */
static void set_up(void)
{
	jit_file_open(&file, getpid());
	file_close(&file.folder);
	file.folder = open(scratch_folder(), O_PATH | O_CLOEXEC);
}

static void tear_down(void)
{
	jit_file_close(&file);
	jit_map_free(&map);
}

TestSuite(jit_limits, .init = set_up, .fini = tear_down);

static const char *name_at(uint64_t address)
{
	jit_file_read(&file, &map);
	uint32_t entry = jit_map_find(&map, address, UINT64_MAX);

	return entry == NO_ID ? "" : intern_get(&map.names, map.entries.items[entry].name);
}

Test(jit_limits, a_device_in_the_place_of_the_map_is_not_opened)
{
	/* The numbers of /dev/zero, which never ends. */
	if (mknod(scratch_path(file.name), S_IFCHR | 0600, makedev(1, 5)))
		cr_skip_test("this user may not make device nodes");
	cr_assert_not(jit_file_find(&file));
	cr_assert_str_eq(name_at(0x1000), "");
	cr_assert(file.fd < 0 && !file.bytes_read);
	cr_assert_eq(unlink(scratch_path(file.name)), 0);
	scratch_write(file.name, "1000 10 real\n");
	cr_assert_str_eq(name_at(0x1000), "real");
}

Test(jit_limits, a_function_has_64_mib_and_a_line_1024_bytes)
{
	scratch_write(file.name, scratch_text("10000000 4000000 largest\n20000000 4000001 larger\n"
					      "1000 10 %02000d\n",
					      0));
	cr_assert_str_eq(name_at(0x13ffffff), "largest");
	cr_assert_str_eq(name_at(0x20000000), "");
	cr_assert_eq(strlen(name_at(0x1000)), 1024 - strlen("1000 10 "));
}

Test(jit_limits, a_map_is_read_up_to_128_mib)
{
	static const char lines[] = "\n1000 10 within\n2000 10 beyond\n";
	AUTO_CLOSE int fd = open(scratch_write(file.name, ""), O_WRONLY | O_CLOEXEC);

	cr_assert_gt(pwrite(fd, lines, strlen(lines), 128 * MIB - (strchr(lines, '2') - lines)), 0);
	cr_assert_str_eq(name_at(0x1000), "within");
	cr_assert_str_eq(name_at(0x2000), "");
}

/* A function with 81 parameters of one class, which take 8,100 bytes once demangled. */
static const char *mangled_to_give(int length)
{
	char *name = text_format("_Z%df%0*d98C%097d", length - 8100, length - 8101, 0, 0);

	for (int i = 0; i < 80; i++)
		text_append(&name, "S_");
	return scratch_keep(name);
}

Test(name_limits, a_name_that_would_be_over_8191_bytes_stays_mangled)
{
	const char *longer = mangled_to_give(8192);

	cr_assert_eq(strlen(scratch_keep(demangle(mangled_to_give(8191)))), 8191);
	cr_assert_str_eq(scratch_keep(demangle(longer)), longer);
}

/* A table of Go 1.2 with one function, whose section is mostly a hole. */
static bool has_go_table(off_t size)
{
	static const uint64_t header[] = { 0x08010000fffffffb, 1, MADE_ELF_TEXT };
	byte_vector bytes = made_elf(".gopclntab", SHT_PROGBITS, header, sizeof(header), size);
	const char *path = scratch_write_bytes("go", scratch_keep(bytes.items), bytes.count);
	struct elf_file elf;
	struct go_table table;

	cr_assert_eq(truncate(path, (off_t)bytes.count + size), 0);
	AUTO_CLOSE int fd = file_open_regular(path);

	cr_assert(elf_file_open(&elf, fd));
	bool found = go_table_open(&table, &elf);

	elf_file_close(&elf);
	return found;
}

Test(name_limits, a_go_table_of_over_512_mib_is_not_used)
{
	cr_assert(has_go_table(MIB));
	cr_assert_not(has_go_table(512 * MIB + 1));
}
