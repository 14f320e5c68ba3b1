/* Unwind tables that would make libdw take gigabytes. */
#include <criterion/criterion.h>
#include <dwarf.h>

#include "base/file.h"
#include "support/made_elf.h"
#include "support/scratch.h"
#include "symbols/binary.h"
#include "symbols/cfi/frame_index.h"
#include "unwind/cfi.h"

static void put(byte_vector *table, const void *bytes, size_t size, size_t times)
{
	for (size_t i = 0; i < times; i++)
		vector_append(table, bytes, size);
}

/* One function, whose instructions are these so many times over. */
static limit_set refusal_in(const char *section, const char *instructions, size_t times)
{
	static const uint8_t common[] = { 1,
					  'z',
					  'R',
					  0,
					  1,
					  0x78,
					  REGISTER_RETURN,
					  1,
					  DW_EH_PE_udata4,
					  DW_CFA_def_cfa,
					  REGISTER_SP,
					  8 };
	uint32_t is_debug = section[1] == 'd', size = strlen(instructions) * times;
	AUTO_VECTOR byte_vector table = { 0 };
	struct unwind_rule rule;

	put(&table, (uint32_t[]){ 4 + sizeof(common), -is_debug }, 8, 1);
	put(&table, common, sizeof(common), 1);
	put(&table,
	    (uint32_t[]){ 13 + size, is_debug ? 0 : 12 + sizeof(common), MADE_ELF_TEXT, 64, 0 }, 17,
	    1);
	put(&table, instructions, strlen(instructions), times);
	byte_vector file = made_elf(section, SHT_PROGBITS, table.items, table.count, table.count);
	const char *path = scratch_write_bytes("made", scratch_keep(file.items), file.count);
	struct binary *binary = binary_from_file(path, file_open_regular(path));
	bool found = cfi_find_rule(is_debug ? binary_debug_frame(binary) : binary_eh_frame(binary),
				   MADE_ELF_TEXT, &rule);
	limit_set limits = binary_limits(binary);

	cr_assert_eq(found, !limits);
	binary_free(binary);
	return limits;
}

static limit_set refusal(const char *instructions, size_t times)
{
	limit_set limits = refusal_in(".eh_frame", instructions, times);

	cr_assert_eq(refusal_in(".debug_frame", instructions, times), limits);
	return limits;
}

Test(frame_check, refuses_a_register_that_no_processor_has)
{
	cr_assert_not(refusal("\x07\xff\x03", 1)); /* undefined: 511 */
	cr_assert_eq(refusal("\x07\x80\x04", 1), LIMIT_REGISTERS);
	/* offset_extended */
	cr_assert_eq(refusal("\x0e\x10\x05\xfe\xfd\x80\x3c\x01", 1), LIMIT_REGISTERS);
	/* The same bytes inside an expression, and as an offset. */
	cr_assert_not(refusal("\x10\x03\x03\x07\x80\x04\x0e\x80\x80\x04", 1));
}

Test(frame_check, refuses_states_that_are_remembered_and_never_restored)
{
	cr_assert_not(refusal("\x0a\x0b", 5000));
	cr_assert_not(refusal("\x0a", 1024));
	cr_assert_eq(refusal("\x0a", 1025), LIMIT_REMEMBERED);
}

Test(frame_index, never_has_more_entries_than_bytes_and_knows_one_form)
{
	int32_t words[] = { 0x3b031b01, 0x100, 3, -64, 16, -32, 48 };
	struct frame_index index = frame_index_read(words, sizeof(words), 0x2000);

	cr_assert(index.has_table && !index.is_unusual);
	cr_assert_eq(index.table, 0x2104);
	cr_assert(index.count == 2 && index.entries[1].description == 48);
	words[0] = 0x3c031b01; /* entries of eight bytes */
	index = frame_index_read(words, sizeof(words), 0x2000);
	cr_assert(index.has_table && index.is_unusual && !index.count);
	words[0] = (int32_t)0xffff1b01; /* no list */
	index = frame_index_read(words, 8, 0x2000);
	cr_assert(index.has_table && !index.is_unusual && !index.count);
}
