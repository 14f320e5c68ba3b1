/* Chooses the rule for an address of a binary: from its tables, or failing that from its code. */
#include <unistd.h>

#include "base/text.h"
#include "symbols/architecture.h"
#include "symbols/binary.h"
#include "symbols/unwind/cfi.h"

/* The dynamic loader's entry code is well within this. */
#define LONGEST_ENTRY_CODE 256

/* The dynamic loader starts in a few lines of assembly that have no table. */
static bool is_entry_code(struct binary *binary, uint64_t address)
{
	uint64_t entry = binary->file.header.e_entry;

	return entry && address - entry < LONGEST_ENTRY_CODE && binary_ranges(binary)->count &&
	       function_ranges_is_gap(binary_ranges(binary), entry, address);
}

/* The vDSO has no file. */
static bool read_at(const struct binary *binary, uint64_t offset, void *bytes, size_t size)
{
	if (binary->fd >= 0)
		return pread(binary->fd, bytes, size, (off_t)offset) > 0;
	size_t image_size = 0;
	const char *image = elf_rawfile(binary->file.elf, &image_size);

	if (!image || offset >= image_size)
		return false;
	memcpy(bytes, image + offset, MIN(size, image_size - offset));
	return true;
}

struct binary_reader {
	struct code_reader code;
	const struct binary *binary;
};

static bool read_code(const struct code_reader *code, uint64_t address, void *bytes, size_t size)
{
	const struct binary *binary = container_of(code, struct binary_reader, code)->binary;

	vector_for_each(segment, &binary->file.segments)
		if (address - segment->address < segment->size)
			return read_at(binary, address - segment->address + segment->file_offset,
				       bytes, size);
	return false;
}

static void rule_from_code(struct binary *binary, uint64_t address, struct unwind_rule *rule)
{
	const struct symbol *symbol = symbol_table_find(binary_symbols(binary), address);
	struct binary_reader reader = { { read_code }, binary };

	if (!binary_was_changed(binary))
		architecture_rule_from_code(&reader.code,
					    symbol && !symbol->unsized ? &symbol->start : NULL,
					    address, rule);
	/* V8's built-in code has no table and no usual prologue, but makes a frame before a call.
	 */
	if (symbol && rule->kind == RULE_UNKNOWN && text_starts_with(symbol->name, "Builtins_")) {
		architecture_frame_pointer_rule(rule);
		rule->kind = RULE_STEP_AT_CALL;
	}
}

static void choose_rule(struct binary *binary, uint64_t address, struct unwind_rule *rule)
{
	unwind_rule_clear(rule);
	/* JIT compilers keep frame pointers, and publish no tables. */
	if (binary->anonymous) {
		architecture_frame_pointer_rule(rule);
		return;
	}
	if (binary->file.header.e_machine != ARCHITECTURE_MACHINE ||
	    cfi_find_rule(binary_eh_frame(binary), address, rule) ||
	    cfi_find_rule(dwarf_getcfi(binary_dwarf(binary)), address, rule))
		return;
	if (is_entry_code(binary, address))
		rule->kind = RULE_ROOT;
	else
		rule_from_code(binary, address, rule);
}

const struct unwind_rule *binary_find_rule(struct binary *binary, uint32_t site)
{
	struct unwind_rule rule;

	choose_rule(binary, binary->sites.items[site].address, &rule);
	uint32_t id = intern_bytes(&binary->rules, &rule, unwind_rule_size(&rule));

	return binary->sites.items[site].rule = intern_get(&binary->rules, id);
}
