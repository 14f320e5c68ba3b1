#include "symbols/names/source_lines.h"

#include <dwarf.h>

#include "base/sort.h"
#include "base/text.h"

void source_lines_index(unit_index *index, Dwarf *dwarf)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die die;

	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
		/* A range at 0 is code that the linker dropped. */
		for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
			if (start && start < end)
				vector_push(index, (struct unit_range){ start, end,
									dwarf_dieoffset(&die) });
	}
	vector_sort_by_leading_key(index);
}

uint32_t source_lines_find(const unit_index *index, Dwarf *dwarf, uint64_t address, char **file)
{
	size_t after = vector_partition_point(index, it->start <= address);
	Dwarf_Attribute attribute;
	Dwarf_Die unit;
	int number;

	if (!after || address >= index->items[after - 1].end ||
	    !dwarf_offdie(dwarf, index->items[after - 1].unit, &unit))
		return 0;
	Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
	const char *name = dwarf_linesrc(line, NULL, NULL);
	const char *folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));

	if (!name || dwarf_lineno(line, &number) || number <= 0)
		return 0;
	*file = name[0] != '/' && folder && folder[0] == '/' ? text_format("%s/%s", folder, name) :
							       text_copy(name);
	return number;
}
