/* Unwind tables that would make libdw take gigabytes. */
#include <criterion/criterion.h>
#include <dwarf.h>

#include "base/file.h"
#include "support/made_elf.h"
#include "support/scratch.h"
#include "symbols/binary.h"
#include "symbols/unwind/cfi.h"

static void put(byte_vector *table, const void *bytes, size_t size, size_t times)
{
	for (size_t i = 0; i < times; i++) {
		vector_extend(table, table->count + size, 0);
		memcpy(table->items + table->count - size, bytes, size);
	}
}

/* One function, whose instructions are these so many times over. */
static bool is_used_in(const char *section, const char *instructions, size_t times)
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

	binary_free(binary);
	return found;
}

static bool is_used(const char *instructions, size_t times)
{
	bool used = is_used_in(".eh_frame", instructions, times);

	cr_assert_eq(is_used_in(".debug_frame", instructions, times), used);
	return used;
}

Test(frame_check, refuses_a_register_that_no_processor_has)
{
	cr_assert(is_used("\x07\xff\x03", 1)); /* undefined: 511 */
	cr_assert_not(is_used("\x07\x80\x04", 1));
	cr_assert_not(is_used("\x0e\x10\x05\xfe\xfd\x80\x3c\x01", 1)); /* offset_extended */
	/* The same bytes inside an expression, and as an offset. */
	cr_assert(is_used("\x10\x03\x03\x07\x80\x04\x0e\x80\x80\x04", 1));
}

Test(frame_check, refuses_states_that_are_remembered_and_never_restored)
{
	cr_assert(is_used("\x0a\x0b", 5000));
	cr_assert(is_used("\x0a", 1024));
	cr_assert_not(is_used("\x0a", 1025));
}
