/*
 * libdw splits an unwind table into its entries, but leaves their encoded addresses to the caller.
 */
#pragma once

#include <elfutils/libdw.h>

#include "base/map64.h"

/* Free `forms` at the end. */
struct frame_table {
	const unsigned char *identity; /* of the ELF file */
	Elf_Data *data;
	uint64_t address;
	bool is_eh_frame;
	struct map64 forms; /* of the entries that share a CIE, by its offset */
};

struct frame_description {
	uint64_t start, size;
	const uint8_t *instructions; /* they end with the entry */
	size_t address_size;
};

/* As dwarf_next_cfi(): 0 for an entry, 1 at the end, and -1 for damage. */
int frame_table_entry(const struct frame_table *table, Dwarf_Off offset, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry);

/* Returns false if it is damaged, or in a form that no linker uses. */
bool frame_table_describe(struct frame_table *table, const Dwarf_FDE *entry,
			  struct frame_description *description);

/* Reads an unsigned LEB128 number. One that is cut short or too long reads as UINT64_MAX. */
static inline uint64_t frame_table_number(const uint8_t **at, const uint8_t *end)
{
	uint64_t value = 0;

	for (int shift = 0; shift < 70 && *at < end; shift += 7) {
		value |= (uint64_t)(**at & 0x7f) << shift;
		if (*(*at)++ < 0x80)
			return value;
	}
	return UINT64_MAX;
}
