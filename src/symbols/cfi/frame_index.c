#include "symbols/cfi/frame_index.h"

#include <dwarf.h>

#define VERSION 1

/* Without a list, it ends after `table`. */
struct __attribute__((packed)) layout {
	uint8_t version, table_form, count_form, entry_form;
	int32_t table;
	uint32_t count;
	struct frame_index_entry entries[];
};

struct frame_index frame_index_read(void *bytes, size_t size, uint64_t address)
{
	struct frame_index index = { address };
	struct layout *layout = bytes;

	if (!layout || size < offsetof(struct layout, count))
		return index;
	index.has_table = layout->version == VERSION &&
			  layout->table_form == (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
	index.table = address + offsetof(struct layout, table) + layout->table;
	if (index.has_table && layout->count_form == DW_EH_PE_omit)
		return index;
	index.is_unusual = !index.has_table || size < sizeof(*layout) ||
			   layout->count_form != DW_EH_PE_udata4 ||
			   layout->entry_form != (DW_EH_PE_datarel | DW_EH_PE_sdata4);
	if (index.is_unusual)
		return index;
	index.entries = layout->entries;
	index.count = MIN(layout->count, (size - sizeof(*layout)) / sizeof(*layout->entries));
	return index;
}

struct frame_index frame_index_of(const Elf_Data *data, uint64_t address)
{
	return frame_index_read(data ? data->d_buf : NULL, data ? data->d_size : 0, address);
}

static int compare_entries(const void *left, const void *right)
{
	const struct frame_index_entry *a = left, *b = right;

	return COMPARE(a->code, b->code);
}

void frame_index_sort(const struct elf_file *file)
{
	struct elf_section section;

	if (file->header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    !elf_file_section_named(file, ".eh_frame_hdr", &section))
		return;
	struct frame_index index =
		frame_index_of(elf_rawdata(section.handle, NULL), section.header.sh_addr);

	if (index.count && index.entries[0].code > index.entries[index.count - 1].code)
		qsort(index.entries, index.count, sizeof(*index.entries), compare_entries);
}
