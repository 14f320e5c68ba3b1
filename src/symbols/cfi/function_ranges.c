#include "symbols/cfi/function_ranges.h"

#include "base/sort.h"
#include "symbols/cfi/frame_table.h"

static void add_entry(function_ranges *ranges, struct frame_table *table, const Dwarf_FDE *entry)
{
	struct frame_description code;

	if (frame_table_describe(table, entry, &code) && code.start &&
	    code.start < code.start + code.size)
		vector_push(ranges, (struct function_range){ code.start, code.start + code.size });
}

/* Returns false if it is too large. */
static bool add_table(function_ranges *ranges, const struct elf_file *file, const char *name)
{
	struct elf_section section;
	Dwarf_CFI_Entry entry;

	if (!elf_file_section_named(file, name, &section))
		return true;
	struct frame_table table = { file->header.e_ident, elf_section_read(section.handle),
				     section.header.sh_addr, !strcmp(name, ".eh_frame") };

	if (!table.data)
		return !elf_section_is_too_large(section.handle);
	for (Dwarf_Off at = 0, next; !frame_table_entry(&table, at, &next, &entry) && next > at;
	     at = next)
		if (!dwarf_cfi_cie_p(&entry))
			add_entry(ranges, &table, &entry.fde);
	map64_free(&table.forms);
	return true;
}

enum limit function_ranges_load(function_ranges *ranges, const struct elf_file *file)
{
	bool fits = add_table(ranges, file, ".eh_frame");

	fits &= add_table(ranges, file, ".debug_frame");
	vector_sort_by_leading_key(ranges);
	return fits ? LIMIT_NONE : LIMIT_TABLE;
}

const struct function_range *function_ranges_find(const function_ranges *ranges, uint64_t address)
{
	size_t after = vector_partition_point(ranges, it->start <= address);

	return after && address < ranges->items[after - 1].end ? &ranges->items[after - 1] : NULL;
}

bool function_ranges_is_gap(const function_ranges *ranges, uint64_t first, uint64_t last)
{
	size_t after = vector_partition_point(ranges, it->start <= last);

	return !after || ranges->items[after - 1].end <= first;
}
