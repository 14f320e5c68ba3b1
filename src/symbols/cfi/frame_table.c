#include "symbols/cfi/frame_table.h"

#include <dwarf.h>
#include <string.h>

#define FORMAT_MASK 0x0f
#define BASE_MASK 0x70
#define AUGMENTED 0x100 /* a block of data comes before an entry's instructions */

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

int frame_table_entry(const struct frame_table *table, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	return dwarf_next_cfi(table->identity, table->data, table->is_eh_frame, offset, next,
			      entry);
}

/* How the entries that share this CIE encode addresses, with AUGMENTED; or NO_ID. */
static uint32_t read_form(const struct frame_table *table, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;
	uint64_t unused;

	if (frame_table_entry(table, offset, &next, &entry) || !dwarf_cfi_cie_p(&entry))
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
			return encoding | AUGMENTED;
		if (*letter == 'P' && !read_encoded(table, &data, encoding, &unused))
			return NO_ID;
	}
	return DW_EH_PE_absptr | AUGMENTED;
}

bool frame_table_describe(struct frame_table *table, const Dwarf_FDE *entry,
			  struct frame_description *description)
{
	uint32_t form = map64_get(&table->forms, entry->CIE_pointer);
	struct cursor cursor = { entry->start, entry->end };

	if (form == NO_ID) {
		form = read_form(table, entry->CIE_pointer);
		if (form == NO_ID)
			return false;
		map64_set(&table->forms, entry->CIE_pointer, form);
	}
	if (!read_encoded(table, &cursor, (uint8_t)form, &description->start) ||
	    !read_encoded(table, &cursor, form & FORMAT_MASK, &description->size))
		return false;
	description->address_size = (cursor.at - entry->start) / 2;
	uint64_t skipped = form & AUGMENTED ? frame_table_number(&cursor.at, cursor.end) : 0;

	description->instructions = cursor.at + MIN(skipped, (size_t)(cursor.end - cursor.at));
	return true;
}
