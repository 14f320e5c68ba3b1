/* A sample seldom lands on a stub's one instruction, so these are put there by hand. */
#include <criterion/criterion.h>

#include "base/file.h"
#include "support/process.h"
#include "symbols/names/code_name.h"
#include "unwind/unwinder.h"

#define LOADED_AT 0x10000000

static uint64_t address_of(const char *label)
{
	return strtoull(shell_ok("objdump -d \"$(command -v corners)\" | grep '<%s>:$'", label),
			NULL, 16);
}

/* The instruction after the first call of it. */
static uint64_t return_from(const char *label)
{
	return strtoull(shell_ok("objdump -d \"$(command -v corners)\" | "
				 "grep -m1 -A1 '\\(call\\|bl\\).*<%s>$' | tail -1",
				 label),
			NULL, 16);
}

static const char *name_of(struct stack_frame place)
{
	uint64_t address = stack_frame_address(&place);

	return scratch_keep(code_name_text(code_name_find(place.binary, address), "corners"));
}

Test(stubs, are_named_as_objdump_names_them_and_lead_to_their_caller)
{
	const char *path = built_path("tests/programs/corners");
	struct binary *binary = binary_from_file(path, file_open_regular(path));
	struct unwound_stack *unwound = scratch_keep(memory_new(struct unwound_stack));
	const struct code_segment *code = &binary->file.segments.items[0];
	uint64_t return_address = LOADED_AT + return_from("raise@plt");
	struct registers registers = { 0 };
	struct address_space space = { 0 };

	address_space_map(
		&space,
		&(struct code_mapping){ LOADED_AT + code->address, code->size, code->file_offset },
		binary);
	registers.value[REGISTER_SP] = 0x7000;
	registers.value[REGISTER_PC] = LOADED_AT + address_of("raise@plt");
	unwind_stack(
		&space, NULL, &registers,
		(struct stack_copy){ (const uint8_t *)&return_address, sizeof(return_address) },
		unwound);
	cr_assert(unwound->count == 2 && !unwound->complete);
	cr_assert_str_eq(name_of(unwound->frames[0]), "raise@plt");
	cr_assert_str_eq(name_of(unwound->frames[1]), "raises_signal");
	address_space_clear(&space);
	binary_free(binary);
}
