/* ELF files: whole, and one table at a time inside a file that is otherwise good. */
#include <lzma.h>

#include "base/file.h"
#include "fuzz/fuzz.h"
#include "runtimes/python/build.h"
#include "runtimes/python/roles.h"
#include "support/made_elf.h"
#include "support/made_python.h"
#include "support/scratch.h"
#include "symbols/names/code_name.h"
#include "symbols/names/mangling/demangle.h"
#include "unwind/unwinder.h"

#define MOST_PROBED 12

struct probing {
	struct binary *binary;
	struct address_space space;
	struct debug_budget budget;
};

/* Unwinds a stack whose every word leads back to about there. */
static void unwind_from(struct probing *probing, uint64_t address)
{
	static struct unwound_stack result;
	struct registers registers;
	uint64_t stack[32];

	vector_for_each(segment, &probing->binary->file.segments)
		if (address - segment->address < segment->size) {
			address += segment->file_offset - segment->address;
			break;
		}
	for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
		stack[i] = address + i % 4;
	array_for_each(value, registers.value)
		*value = 0x7000;
	registers.value[REGISTER_PC] = address;
	unwind_stack(&probing->space, NULL, &registers,
		     (struct stack_copy){ (uint8_t *)stack, sizeof(stack) }, &result);
}

static void probe(struct probing *probing, uint64_t address)
{
	struct debug_info *info = binary_debug_info(probing->binary, &probing->budget);
	struct code_name name = code_name_find(probing->binary, address);
	AUTO_VECTOR inlined_functions inlined = { 0 };

	if (name.naming != CODE_UNKNOWN)
		free(code_name_text(name, probing->binary->path));
	if (info)
		debug_info_find(info, address, &inlined);
	unwind_from(probing, address);
}

/* Takes it for Python's interpreter. */
static void probe_python(struct binary *binary)
{
	const function_ranges *ranges = binary_ranges(binary);
	struct python_roles roles = { 0 };
	struct made_python python;

	made_python_init_empty(&python, 11, false);
	for (size_t i = 0; i < MIN(ranges->count, MOST_PROBED); i++)
		python_roles_find(&roles, binary, &python.plan.at, ranges->items[i].start);
	if (python_is_in_file(&binary->file))
		free(python_plan_for(&python.plan, &binary->file, 0, &python.memory));
	python_roles_free(&roles);
}

static void run_elf(struct fuzz_bytes input)
{
	AUTO_FREE char *path = fuzz_file("binary", input);
	struct binary *binary = binary_from_file(path, file_open_regular(path));
	const symbol_table *symbols = binary_symbols(binary);
	const function_ranges *ranges = binary_ranges(binary);
	struct probing probing = { binary };

	address_space_map(&probing.space, &(struct code_mapping){ 0, 1ULL << 32 }, binary);
	for (size_t i = 0; i < MIN(symbols->count, MOST_PROBED); i++)
		probe(&probing, symbols->items[i].start + symbols->items[i].size / 2);
	for (size_t i = 0; i < MIN(ranges->count, MOST_PROBED); i++)
		probe(&probing, ranges->items[i].end - 1);
	for (uint64_t offset = 0; offset < 48; offset += 16) {
		probe(&probing, MADE_ELF_TEXT + offset);
		probe(&probing, binary->file.stubs_start + offset);
	}
	probe_python(binary);
	address_space_clear(&probing.space);
	binary_free(binary);
}

static void seed_elf(fuzz_seeds *seeds)
{
	fuzz_seed_file(seeds, built_path("tests/programs/libversioned.so"));
	fuzz_seed_file(seeds, built_path("tests/programs/inlining"));
	fuzz_seed_file(seeds, built_path("tests/programs/inlining_debug_frame"));
}

const struct fuzz_target elf_target = { "elf", run_elf, seed_elf };

static void run_section(const char *name, struct fuzz_bytes contents)
{
	AUTO_VECTOR byte_vector file =
		made_elf(name, SHT_PROGBITS, contents.at, contents.size, contents.size);

	run_elf((struct fuzz_bytes){ file.items, file.count });
}

static void run_unwind_table(struct fuzz_bytes input)
{
	const char *name = fuzz_take_number(&input, 1) % 2 ? ".debug_frame" : ".eh_frame";

	run_section(name, input);
}

static void seed_unwind_table(fuzz_seeds *seeds)
{
	/* clang-format off */
	static const uint8_t common[] = {
		1, 'z', 'R', 0, 1, 0x78, REGISTER_RETURN, 1, DW_EH_PE_udata4,
		DW_CFA_def_cfa, REGISTER_SP, 8, DW_CFA_offset | REGISTER_RETURN, 1, 0, 0,
	};
	static const uint8_t rows[] = {
		0, DW_CFA_advance_loc | 8, DW_CFA_def_cfa_offset, 16, DW_CFA_offset | REGISTER_FP, 2,
		DW_CFA_remember_state, DW_CFA_advance_loc | 8,
		DW_CFA_def_cfa_expression, 12, DW_OP_breg0 + REGISTER_SP, 8, DW_OP_dup, DW_OP_bra, 1, 0,
		DW_OP_deref, DW_OP_lit3, DW_OP_lit1, DW_OP_shl, DW_OP_plus, DW_OP_nop,
		DW_CFA_expression, 3, 2, DW_OP_breg0 + REGISTER_FP, 0x78, DW_CFA_advance_loc | 16,
		DW_CFA_restore_state, DW_CFA_register, 3, 4, DW_CFA_val_offset, 5, 1, 0,
	};
	/* clang-format on */

	for (uint8_t is_debug = 0; is_debug < 2; is_debug++) {
		uint32_t function[] = { 12 + sizeof(rows), is_debug ? 0 : 12 + sizeof(common),
					MADE_ELF_TEXT, 64 };

		fuzz_seed(seeds, &is_debug, 1);
		fuzz_put(vector_last(seeds), (uint32_t[]){ 4 + sizeof(common), -is_debug }, 8);
		fuzz_put(vector_last(seeds), common, sizeof(common));
		fuzz_put(vector_last(seeds), function, sizeof(function));
		fuzz_put(vector_last(seeds), rows, sizeof(rows));
	}
}

const struct fuzz_target unwind_table_target = { "unwind_table", run_unwind_table,
						 seed_unwind_table };

static void run_go_table(struct fuzz_bytes input)
{
	run_section(".gopclntab", input);
}

static void seed_go_table(fuzz_seeds *seeds)
{
	static const struct {
		uint8_t start[8];
		uint64_t count, files, text, names, units, file_names, values, entries;
		char name[16];
		uint8_t sizes[8];
		uint32_t entry[4], record[11];
	} recent = { { 0xf1, 0xff, 0xff, 0xff, 0, 0, 1, 8 },
		     1,
		     0,
		     MADE_ELF_TEXT,
		     72,
		     0,
		     0,
		     88,
		     96,
		     "runtime.mcall",
		     { 0, 2, 8, 32, 56 },
		     { 0, 16, 64 },
		     { [4] = 1 } };
	static const uint64_t first[] = {
		0x08010000fffffffb, 1, MADE_ELF_TEXT, 40, MADE_ELF_TEXT + 64, MADE_ELF_TEXT, 56, 'f'
	};

	fuzz_seed(seeds, &recent, sizeof(recent));
	fuzz_seed(seeds, first, sizeof(first));
}

const struct fuzz_target go_table_target = { "go_table", run_go_table, seed_go_table };

/* A link to a debug file, symbols that are packed inside, or a link to a supplement. */
static void run_debug_link(struct fuzz_bytes input)
{
	uint8_t kind = fuzz_take_number(&input, 1) % 3;

	if (kind < 2) {
		run_section(kind ? ".gnu_debugdata" : ".gnu_debuglink", input);
		return;
	}
	AUTO_VECTOR byte_vector image =
		made_elf(".gnu_debugaltlink", SHT_PROGBITS, input.at, input.size, input.size);
	AUTO_FREE char *path = fuzz_file("binary", (struct fuzz_bytes){ image.items, image.count });
	AUTO_CLOSE int fd = file_open_regular(path);
	struct debug_file found = NO_DEBUG_FILE;
	struct elf_file file;

	fuzz_check(elf_file_open(&file, fd));
	debug_file_find_supplement(&found, &file, fd, &(struct debug_client){ &file, path });
	debug_file_close(&found);
	elf_file_close(&file);
}

static void seed_debug_link(fuzz_seeds *seeds)
{
	AUTO_VECTOR byte_vector image = made_elf(".symtab", SHT_SYMTAB, NULL, 0, 0);
	uint8_t packed[1024] = { 1 };
	size_t size = 1;

	scratch_write_bytes("app.dbg", image.items, image.count);
	fuzz_seed(seeds, "\0app.dbg\0\1\2\3\4", 13);
	fuzz_seed(seeds, "\2app.dbg\0\1\2\3\4", 13);
	fuzz_check(lzma_easy_buffer_encode(0, LZMA_CHECK_NONE, NULL, image.items, image.count,
					   packed, &size, sizeof(packed)) == LZMA_OK);
	fuzz_seed(seeds, packed, size);
}

const struct fuzz_target debug_link_target = { "debug_link", run_debug_link, seed_debug_link };

static void run_symbol(struct fuzz_bytes input)
{
	AUTO_FREE char *symbol = fuzz_take_text(&input);

	free(demangle(symbol));
	free(demangle_ada(symbol));
}

static void seed_symbol(fuzz_seeds *seeds)
{
	fuzz_seed_text(seeds, "_ZN4shop4CartIJiNS_4ItemEEE3addIcEEvRKT_DpOT0_.cold@V1");
	fuzz_seed_text(seeds, "_ZN4shop4cart3add17h0123456789abcdefE.llvm.1");
	fuzz_seed_text(seeds, "_RINvCs1_4shop3addTRhAmj4_FG_RL0_hEuEB2_EB2_");
	fuzz_seed_text(seeds, "_RNvC03add");
	fuzz_seed_text(seeds, "_D6shapes3app__T5twiceTlZQjFNaNbNiNflZl.isra.0");
	fuzz_seed_text(seeds, "_ada_shapes__Oadd__2SO___elabb.1");
	fuzz_seed_text(seeds, "_ZNH1A1fITkSt1CIiElTnDaLi3EQaasrNT_1aE1bstS3_EEvS2_QrqXclfp_ER1DE");
}

const struct fuzz_target symbol_target = { "symbol", run_symbol, seed_symbol };
