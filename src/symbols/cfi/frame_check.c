#include "symbols/cfi/frame_check.h"

#include <dwarf.h>
#include <gelf.h>
#include <string.h>

#include "base/memory.h"
#include "symbols/cfi/frame_index.h"
#include "symbols/cfi/frame_table.h"

#define LAST_EXTENDED 0x3f /* instructions above it hold their first operand in their low bits */

/* By instruction: r is a register, n a number, b a block, a an address, and a digit a size. */
static const char operands[LAST_EXTENDED + 1][3] = {
	[DW_CFA_set_loc] = "a",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rn",
	[DW_CFA_def_cfa] = "nn",
	[DW_CFA_def_cfa_register] = "n",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "nn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_MIPS_advance_loc8] = "8",
	[DW_CFA_GNU_args_size] = "n",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
};

static enum limit limit_passed_by(const uint8_t *at, const uint8_t *end, size_t address_size)
{
	for (size_t remembered = 0; at < end;) {
		uint8_t code = *at++;

		if (code > LAST_EXTENDED) {
			if (code >> 6 == DW_CFA_offset >> 6)
				frame_table_number(&at, end);
			continue;
		}
		remembered += code == DW_CFA_remember_state;
		remembered -= code == DW_CFA_restore_state && remembered;
		for (const char *kind = operands[code]; *kind; kind++) {
			uint64_t size = *kind == 'a' ? address_size : (uint64_t)(*kind - '0');

			if (*kind > 'a')
				size = frame_table_number(&at, end);
			if (*kind == 'r' && size >= LIMIT_REGISTERS_COUNT)
				return LIMIT_REGISTERS;
			if (*kind != 'r' && *kind != 'n')
				at += MIN(size, (size_t)(end - at));
		}
		if (remembered > LIMIT_REMEMBERED_COUNT)
			return LIMIT_REMEMBERED;
	}
	return LIMIT_NONE;
}

struct check {
	struct frame_table table;
	struct map64 modest_commons; /* by offset */
	uint64_t work_left;	     /* in bytes, since an index can make entries overlap */
};

static enum limit check_instructions(struct check *check, const uint8_t *at, const uint8_t *end,
				     size_t address_size)
{
	if ((uint64_t)(end - at) > check->work_left)
		return LIMIT_FRAME_FORM;
	check->work_left -= end - at;
	return limit_passed_by(at, end, address_size);
}

static enum limit check_function(struct check *check, const Dwarf_FDE *entry)
{
	struct frame_description function;
	Dwarf_CFI_Entry common;
	Dwarf_Off next;
	bool is_known = map64_get(&check->modest_commons, entry->CIE_pointer) != NO_ID;

	/* libdw can do nothing with it either. */
	if (!is_known && (frame_table_entry(&check->table, entry->CIE_pointer, &next, &common) ||
			  !dwarf_cfi_cie_p(&common)))
		return LIMIT_NONE;
	if (!frame_table_describe(&check->table, entry, &function))
		return LIMIT_FRAME_FORM;
	enum limit limit = is_known ? LIMIT_NONE :
				      check_instructions(check, common.cie.initial_instructions,
							 common.cie.initial_instructions_end,
							 function.address_size);

	if (limit)
		return limit;
	map64_set(&check->modest_commons, entry->CIE_pointer, 1);
	return check_instructions(check, function.instructions, entry->end, function.address_size);
}

/* `next` stays as it is where no entry can follow. */
static enum limit check_entry(struct check *check, Dwarf_Off offset, Dwarf_Off *next)
{
	Dwarf_CFI_Entry entry;

	if (frame_table_entry(&check->table, offset, next, &entry) || dwarf_cfi_cie_p(&entry))
		return LIMIT_NONE;
	return check_function(check, &entry.fde);
}

/* libdw goes by the index, or else through the entries in order. */
static enum limit check_table(struct frame_table table, struct frame_index index, bool in_order)
{
	size_t size = table.data && table.data->d_buf ? table.data->d_size : 0;
	AUTO_FREE uint8_t *seen = memory_zeroed(size / 8 + 1, 1);
	struct check check = { table, .work_left = 2 * size };
	enum limit limit = index.is_unusual ? LIMIT_FRAME_FORM : LIMIT_NONE;

	for (Dwarf_Off at = 0, next = 0; !limit && (in_order || !index.count) && at < size;
	     at = next) {
		seen[at / 8] |= 1 << at % 8;
		limit = check_entry(&check, at, &next);
		if (next <= at)
			break;
	}
	for (size_t i = 0; !limit && i < index.count; i++) {
		Dwarf_Off at = index.address + index.entries[i].description - table.address, next;

		if (at < size && !(seen[at / 8] >> at % 8 & 1))
			limit = check_entry(&check, at, &next);
	}
	map64_free(&check.table.forms);
	map64_free(&check.modest_commons);
	return limit;
}

/* Without sections, the frames are all of the file from where the index says. */
static enum limit check_segment(Elf *elf, struct frame_table table)
{
	GElf_Phdr segment = { 0 };
	size_t file_size = 0;

	for (int i = 0; segment.p_type != PT_GNU_EH_FRAME; i++)
		if (!gelf_getphdr(elf, i, &segment))
			return LIMIT_NONE;
	/* As objcopy leaves it when the sections are removed. */
	if (!segment.p_filesz)
		return LIMIT_NONE;
	struct frame_index index = frame_index_of(
		elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_BYTE),
		segment.p_vaddr);

	if (!index.has_table || !elf_rawfile(elf, &file_size))
		return LIMIT_FRAME_FORM;
	table.address = index.table;
	uint64_t offset = table.address - segment.p_vaddr + segment.p_offset;

	table.data = offset < file_size ? elf_getdata_rawchunk(elf, (int64_t)offset,
							       file_size - offset, ELF_T_BYTE) :
					  NULL;
	return check_table(table, index, false);
}

enum limit frame_check(Elf *elf, bool is_eh_frame)
{
	struct frame_table table = { (const unsigned char *)elf_getident(elf, NULL),
				     .is_eh_frame = is_eh_frame };
	struct frame_index index = { 0 };
	GElf_Shdr header;
	size_t names = 0;

	if (!table.identity || elf_getshdrstrndx(elf, &names))
		return LIMIT_FRAME_FORM;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;

		if (name && is_eh_frame && !strcmp(name, ".eh_frame_hdr"))
			index = frame_index_of(elf_rawdata(section, NULL), header.sh_addr);
		if (name && !strcmp(name, is_eh_frame ? ".eh_frame" : ".debug_frame")) {
			table.data = elf_rawdata(section, NULL);
			table.address = header.sh_addr;
			return check_table(table, index, true);
		}
	}
	return is_eh_frame ? check_segment(elf, table) : LIMIT_NONE;
}
