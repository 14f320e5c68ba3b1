#include "symbols/names/code_name.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"
#include "symbols/names/mangling/demangle.h"
#include "symbols/names/plt.h"

static bool name_stub(struct binary *binary, uint64_t address, struct code_name *name)
{
	struct plt_stub stub;

	if (!binary->file.elf || !plt_find_stub(&binary->file, address, &stub) ||
	    binary_was_changed(binary))
		return false;
	if (!stub.target) {
		const struct symbol *resolver =
			symbol_table_find(binary_symbols(binary), stub.resolver);

		if (!resolver || resolver->start != stub.resolver)
			return false;
		stub.target = resolver->name;
	}
	*name = (struct code_name){ CODE_STUB, stub.start, stub.target,
				    .is_ada = elf_symbols_is_ada(&binary->symbols, stub.target) };
	return true;
}

static struct code_name name_symbol(const struct binary *binary, const struct symbol *symbol)
{
	symbol = elf_symbols_owner(&binary->symbols, symbol);
	return (struct code_name){ CODE_SYMBOL, symbol->start, symbol->name,
				   elf_symbols_source(&binary->symbols, symbol),
				   elf_symbols_is_ada(&binary->symbols, symbol->name) };
}

struct code_name code_name_find(struct binary *binary, uint64_t address)
{
	const struct symbol *symbol = symbol_table_find(binary_symbols(binary), address);
	struct code_name name = { CODE_UNKNOWN, address };

	if (symbol && !symbol->unsized)
		return name_symbol(binary, symbol);
	if (name_stub(binary, address, &name))
		return name;
	const function_ranges *ranges = binary_ranges(binary);
	const struct function_range *range = function_ranges_find(ranges, address);

	/* A symbol without a size names the range that it starts, or the gap that it is in. */
	if (range) {
		/* A signal trampoline's range starts a byte early, to hold its return address. */
		symbol = symbol_table_find(binary_symbols(binary), range->start + 1) ?:
				 symbol_table_find(binary_symbols(binary), range->start);
		if (!symbol || symbol->start < range->start || symbol->start >= range->end)
			return (struct code_name){ CODE_RANGE, range->start };
	} else if (!symbol || !function_ranges_is_gap(ranges, symbol->start, address)) {
		return name;
	}
	return name_symbol(binary, symbol);
}

char *code_name_text(struct code_name name, const char *binary_path)
{
	if (name.naming == CODE_UNKNOWN)
		return text_format("Function at 0x%" PRIx64 " not found", name.start);
	if (name.naming == CODE_RANGE)
		return text_format("%s+0x%" PRIx64, file_base_name(binary_path), name.start);
	char *text = name.is_ada ? demangle_ada(name.symbol) : demangle(name.symbol);

	if (name.naming == CODE_STUB)
		text_append(&text, "@plt");
	return text;
}
