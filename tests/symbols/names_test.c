/* Names of chosen addresses, against what binutils says of the same files. */
#include <criterion/criterion.h>

#include "base/file.h"
#include "support/errors.h"
#include "support/process.h"
#include "support/scratch.h"
#include "symbols/disassembler.h"
#include "symbols/names/code_name.h"

static struct binary *open_binary(const char *path)
{
	return binary_from_file(path, file_open_regular(path));
}

static const char *name_at(const char *path, const char *address)
{
	struct binary *binary = open_binary(path);
	char *name = code_name_text(code_name_find(binary, strtoull(address, NULL, 16)), path);

	binary_free(binary);
	return scratch_keep(name);
}

Test(names, of_versioned_aliases_are_the_present_public_one)
{
	const char *library = built_path("tests/programs/libversioned.so");
	const char *address = shell_ok("nm -D %s | grep ' old@'", library);

	shell_ok("strip -o bare.so %s", library);
	cr_assert_str_eq(name_at(library, address), "present_name");
	cr_assert_str_eq(name_at(scratch_path("bare.so"), address), "present_name");
}

Test(names, of_c_are_not_taken_for_ada)
{
	shell_ok("objcopy --redefine-sym main=a__b %s app", built_path("tests/programs/inlining"));
	cr_assert_str_eq(name_at(scratch_path("app"), shell_ok("nm app | grep ' a__b$'")), "a__b");
}

Test(names, of_stubs_are_found_in_a_second_plt)
{
	const char *program = built_path("tests/programs/inlining_ibt");
	struct outcome stub =
		shell("objdump -d -j .plt.sec %s | grep '<clock_gettime@plt>:'", program);

	if (stub.status)
		cr_skip_test("only x86-64 has such stubs");
	cr_assert_str_eq(name_at(program, stub.out), "clock_gettime@plt");
}

/* Each round spoils a few other bytes of the file's DWARF, and asks about all of its code. */
Test(debug_info, survives_damage)
{
	const char *path = built_path("tests/programs/inlining");
	struct binary *whole = open_binary(path);
	struct code_segment code = whole->file.segments.items[0];
	struct elf_section first, last;
	struct debug_budget budget = { 0 };
	unsigned int seed = 1;
	size_t size, found = 0;

	cr_assert(elf_file_section_named(&whole->file, ".debug_info", &first));
	cr_assert(elf_file_section_of_type(&whole->file, SHT_SYMTAB, &last));
	for (int round = 0; round < 200; round++) {
		char *bytes = scratch_read(path, &size);
		AUTO_VECTOR inlined_functions inlined = { 0 };

		for (int i = 0; i < 6; i++)
			bytes[first.header.sh_offset +
			      rand_r(&seed) % (last.header.sh_offset - first.header.sh_offset)] =
				(char)rand_r(&seed);
		struct binary *binary = open_binary(scratch_write_bytes("damaged", bytes, size));

		for (uint64_t at = code.address; at < code.address + code.size; at += 16)
			debug_info_find(binary_debug_info(binary, &budget), at, &inlined);
		vector_for_each(function, &inlined)
			cr_assert_not_null(function->name);
		found += inlined.count > 0;
		binary_free(binary);
	}
	cr_assert_gt(found, 0);
	cr_assert_eq(budget.spent, 0);
	binary_free(whole);
}

Test(debug_info, is_not_loaded_beyond_its_budget)
{
	const char *path = built_path("tests/programs/inlining");
	uint64_t address = strtoull(shell_ok("nm %s | grep ' outer$'", path), NULL, 16);
	struct debug_budget budget = { DEBUG_INFO_MOST_BYTES - 100 };
	struct binary *binary = open_binary(path);
	AUTO_VECTOR inlined_functions inlined = { 0 };

	cr_assert_eq(debug_info_find(binary_debug_info(binary, &budget), address, &inlined).line,
		     0);
	cr_assert_eq(binary_limits(binary), LIMIT_DWARF);
	binary_free(binary);
}

static struct decoded decode(uint16_t machine, const char *bytes, size_t size)
{
	struct disassembler *disassembler;

	assert_ok(disassembler_open(&disassembler, machine));
	struct decoded decoded =
		disassembler_decode(disassembler, (const uint8_t *)bytes, size, 0x1000);

	disassembler_close(disassembler);
	return decoded;
}

Test(disassembler, knows_branches_and_the_size_of_vector_instructions)
{
	struct decoded call = decode(EM_X86_64, "\xe8\xfb\x00\x00\x00", 5);
	struct decoded link = decode(EM_AARCH64, "\x40\x00\x00\x94", 4);

	cr_assert(call.branches && call.target == 0x1100);
	cr_assert(link.branches && link.target == 0x1100);
	cr_assert_str_eq(link.text, "bl      #0x1100");
	/* vptestnmb %ymm17,%ymm17,%k0; vpternlogd $0xde,0x20(%rsi,%rdx),%ymm17,%ymm18; kmovd */
	cr_assert_eq(decode(EM_X86_64, "\x62\xb2\x76\x20\x26\xc1\x90\x90", 8).size, 6);
	cr_assert_eq(decode(EM_X86_64, "\x62\xe3\x75\x20\x25\x54\x16\x01\xde\x90", 10).size, 9);
	cr_assert_eq(decode(EM_X86_64, "\xc5\xfb\x93\xc0\x90", 5).size, 4);
}

Test(names, of_a_file_that_was_rewritten_before_they_were_needed_are_known_to_be_missing)
{
	shell_ok("cp '%s' app", built_path("tests/programs/inlining"));
	struct binary *early = open_binary(scratch_path("app"));
	struct binary *late = open_binary(scratch_path("app"));

	cr_assert_gt(binary_symbols(early)->count, 0);
	shell_ok("echo >>app");
	cr_assert_eq(binary_symbols(late)->count, 0);
	cr_assert_not(binary_is_unreadable(early));
	cr_assert(binary_is_unreadable(late));
	binary_free(early);
	binary_free(late);
}
