#include "symbols/unwind/frame_check.h"

#include <dwarf.h>
#include <gelf.h>
#include <string.h>

#include "base/memory.h"
#include "symbols/unwind/frame_table.h"

#define LAST_EXTENDED 0x3f /* instructions above it hold their first operand in their low bits */
#define MOST_REGISTERS 512
#define MOST_REMEMBERED 1024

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

static bool are_modest(const uint8_t *at, const uint8_t *end, size_t address_size)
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
			if (*kind == 'r' && size >= MOST_REGISTERS)
				return false;
			if (*kind != 'r' && *kind != 'n')
				at += MIN(size, (size_t)(end - at));
		}
		if (remembered > MOST_REMEMBERED)
			return false;
	}
	return true;
}

struct check {
	struct frame_table table;
	struct map64 modest_commons; /* by offset */
	uint64_t work_left;	     /* in bytes, since an index can make entries overlap */
};

static bool check_instructions(struct check *check, const uint8_t *at, const uint8_t *end,
			       size_t address_size)
{
	if ((uint64_t)(end - at) > check->work_left)
		return false;
	check->work_left -= end - at;
	return are_modest(at, end, address_size);
}

static bool check_function(struct check *check, const Dwarf_FDE *entry)
{
	struct frame_description function;
	Dwarf_CFI_Entry common;
	Dwarf_Off next;
	bool is_known = map64_get(&check->modest_commons, entry->CIE_pointer) != NO_ID;

	/* libdw can do nothing with it either. */
	if (!is_known && (frame_table_entry(&check->table, entry->CIE_pointer, &next, &common) ||
			  !dwarf_cfi_cie_p(&common)))
		return true;
	if (!frame_table_describe(&check->table, entry, &function))
		return false;
	if (!is_known &&
	    !check_instructions(check, common.cie.initial_instructions,
				common.cie.initial_instructions_end, function.address_size))
		return false;
	map64_set(&check->modest_commons, entry->CIE_pointer, 1);
	return check_instructions(check, function.instructions, entry->end, function.address_size);
}

/* `next` stays as it is where no entry can follow. */
static bool check_entry(struct check *check, Dwarf_Off offset, Dwarf_Off *next)
{
	Dwarf_CFI_Entry entry;

	return frame_table_entry(&check->table, offset, next, &entry) || dwarf_cfi_cie_p(&entry) ||
	       check_function(check, &entry.fde);
}

/* .eh_frame_hdr, which may point anywhere. */
struct index {
	const Elf_Data *data;
	uint64_t address;
};

static int32_t index_word(struct index index, size_t number)
{
	int32_t word;

	memcpy(&word, (const int32_t *)index.data->d_buf + number, sizeof(word));
	return word;
}

/* How many entries it has; -1 for a form that no linker writes. */
static int64_t index_count(struct index index)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					 DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const uint8_t *bytes = index.data ? index.data->d_buf : NULL;

	if (!bytes || index.data->d_size < 8)
		return 0;
	if (!memcmp(bytes, usual, 2) && bytes[2] == DW_EH_PE_omit)
		return 0;
	if (index.data->d_size < 12 || memcmp(bytes, usual, sizeof(usual)) != 0)
		return -1;
	return (int64_t)MIN((uint32_t)index_word(index, 2), (index.data->d_size - 12) / 8);
}

/* libdw goes by the index, or else through the entries in order. */
static bool check_table(struct frame_table table, struct index index, bool in_order)
{
	size_t size = table.data && table.data->d_buf ? table.data->d_size : 0;
	AUTO_FREE uint8_t *seen = memory_zeroed(size / 8 + 1, 1);
	struct check check = { table, .work_left = 2 * size };
	int64_t count = index_count(index);
	bool passes = count >= 0;

	for (Dwarf_Off at = 0, next = 0; passes && (in_order || !count) && at < size; at = next) {
		seen[at / 8] |= 1 << at % 8;
		passes = check_entry(&check, at, &next);
		if (next <= at)
			break;
	}
	for (int64_t i = 0; passes && i < count; i++) {
		Dwarf_Off at = index.address + index_word(index, 4 + 2 * i) - table.address, next;

		if (at < size && !(seen[at / 8] >> at % 8 & 1))
			passes = check_entry(&check, at, &next);
	}
	map64_free(&check.table.forms);
	map64_free(&check.modest_commons);
	return passes;
}

/* Without sections, the frames are all of the file from where the index says. */
static bool check_segment(Elf *elf, struct frame_table table)
{
	GElf_Phdr segment = { 0 };
	size_t file_size = 0;

	for (int i = 0; segment.p_type != PT_GNU_EH_FRAME; i++)
		if (!gelf_getphdr(elf, i, &segment))
			return true;
	struct index index = { elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
						    segment.p_filesz, ELF_T_BYTE),
			       segment.p_vaddr };

	if (!index.data || index.data->d_size < 8 || !elf_rawfile(elf, &file_size))
		return false;
	table.address = index.address + 4 + index_word(index, 1);
	uint64_t offset = table.address - segment.p_vaddr + segment.p_offset;

	table.data = offset < file_size ? elf_getdata_rawchunk(elf, (int64_t)offset,
							       file_size - offset, ELF_T_BYTE) :
					  NULL;
	return check_table(table, index, false);
}

bool frame_check_passes(Elf *elf, bool is_eh_frame)
{
	struct frame_table table = { (const unsigned char *)elf_getident(elf, NULL),
				     .is_eh_frame = is_eh_frame };
	struct index index = { 0 };
	GElf_Shdr header;
	size_t names = 0;

	if (!table.identity || elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;

		if (name && is_eh_frame && !strcmp(name, ".eh_frame_hdr"))
			index = (struct index){ elf_rawdata(section, NULL), header.sh_addr };
		if (name && !strcmp(name, is_eh_frame ? ".eh_frame" : ".debug_frame")) {
			table.data = elf_rawdata(section, NULL);
			table.address = header.sh_addr;
			return check_table(table, index, true);
		}
	}
	return !is_eh_frame || check_segment(elf, table);
}
