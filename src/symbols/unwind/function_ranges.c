/* libdw splits a table into its entries, but leaves their encoded addresses to the caller. */
#include "symbols/unwind/function_ranges.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/map64.h"
#include "base/sort.h"

#define FORMAT_MASK 0x0f
#define BASE_MASK 0x70

struct frame_table {
	const unsigned char *identity;
	Elf_Data *data;
	uint64_t address;
	bool is_eh_frame;
	struct map64 encodings; /* of addresses, by the offset of their CIE */
};

struct cursor {
	const uint8_t *at, *end;
};

/* Reads a little-endian number in one of the fixed-size formats, which are all that linkers use. */
static bool read_encoded(const struct frame_table *table, struct cursor *cursor, uint8_t encoding,
			 uint64_t *value)
{
	static const uint8_t sizes[8] = {
		[DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8
	};
	size_t size = sizes[encoding & 7];

	if ((encoding & 7) == DW_EH_PE_absptr)
		size = table->identity[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	if (!size || !cursor->at || size > (size_t)(cursor->end - cursor->at))
		return false;
	*value = 0;
	memcpy(value, cursor->at, size);
	if (encoding & DW_EH_PE_signed && size < 8 && *value >> (8 * size - 1))
		*value -= 1ULL << 8 * size;
	if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
		*value += table->address + (cursor->at - (const uint8_t *)table->data->d_buf);
	cursor->at += size;
	return true;
}

/* How the entries that share this CIE encode addresses, or NO_ID. */
static uint32_t address_encoding(const struct frame_table *table, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;
	uint64_t unused;

	if (dwarf_next_cfi(table->identity, table->data, table->is_eh_frame, offset, &next,
			   &entry) ||
	    !dwarf_cfi_cie_p(&entry))
		return NO_ID;
	if (entry.cie.augmentation[0] != 'z')
		return DW_EH_PE_absptr;
	struct cursor data = { entry.cie.augmentation_data,
			       entry.cie.augmentation_data + entry.cie.augmentation_data_size };

	for (const char *letter = entry.cie.augmentation + 1; *letter; letter++) {
		if (!strchr("LPR", *letter))
			continue;
		if (data.at == data.end)
			return NO_ID;
		uint8_t encoding = *data.at++;

		if (*letter == 'R')
			return encoding;
		if (*letter == 'P' && !read_encoded(table, &data, encoding, &unused))
			return NO_ID;
	}
	return DW_EH_PE_absptr;
}

static void add_entry(function_ranges *ranges, struct frame_table *table, const Dwarf_FDE *entry)
{
	uint32_t encoding = map64_get(&table->encodings, entry->CIE_pointer);
	struct cursor cursor = { entry->start, entry->end };
	uint64_t start, size;

	if (encoding == NO_ID) {
		encoding = address_encoding(table, entry->CIE_pointer);
		if (encoding == NO_ID)
			return;
		map64_set(&table->encodings, entry->CIE_pointer, encoding);
	}
	if (read_encoded(table, &cursor, encoding, &start) &&
	    read_encoded(table, &cursor, encoding & FORMAT_MASK, &size) && start &&
	    start < start + size)
		vector_push(ranges, (struct function_range){ start, start + size });
}

static void add_table(function_ranges *ranges, const struct elf_file *file, const char *name)
{
	struct elf_section section;
	Dwarf_CFI_Entry entry;

	if (!elf_file_section_named(file, name, &section))
		return;
	struct frame_table table = { file->header.e_ident, elf_section_read(section.handle),
				     section.header.sh_addr, !strcmp(name, ".eh_frame") };

	if (!table.data)
		return;
	for (Dwarf_Off at = 0, next;
	     !dwarf_next_cfi(table.identity, table.data, table.is_eh_frame, at, &next, &entry) &&
	     next > at;
	     at = next)
		if (!dwarf_cfi_cie_p(&entry))
			add_entry(ranges, &table, &entry.fde);
	map64_free(&table.encodings);
}

void function_ranges_load(function_ranges *ranges, const struct elf_file *file)
{
	add_table(ranges, file, ".eh_frame");
	add_table(ranges, file, ".debug_frame");
	vector_sort_by_leading_key(ranges);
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
