#include <criterion/criterion.h>
#include <dwarf.h>

#include "base/text.h"
#include "support/process.h"
#include "symbols/address_space.h"
#include "symbols/names/kernel_names.h"
#include "symbols/names/mangling/demangle.h"
#include "unwind/expression.h"

static const char *name_at(const symbol_table *table, uint64_t address)
{
	const struct symbol *symbol = symbol_table_find(table, address);

	return symbol ? symbol->name : "none";
}

Test(symbols, prefer_the_public_name_and_never_reach_past_their_end)
{
	AUTO_VECTOR symbol_table table = { 0 };

	vector_push(&table, (struct symbol){ 0x200, "after", 0x10 });
	vector_push(&table, (struct symbol){ 0x100, "__write", 0x20 });
	vector_push(&table, (struct symbol){ 0x100, "write", 0x20, .binding = SYMBOL_WEAK });
	vector_push(&table, (struct symbol){ 0x100, "w", 0x20, .binding = SYMBOL_LOCAL });
	vector_push(&table, (struct symbol){ 0x108, "label", 0x1000, .unsized = true });
	symbol_table_finish(&table);
	cr_assert_str_eq(name_at(&table, 0xff), "none");
	cr_assert_str_eq(name_at(&table, 0x11f), "write");
	cr_assert_str_eq(name_at(&table, 0x120), "none");
	cr_assert_str_eq(name_at(&table, 0x200), "after");
}

Test(symbols, are_demangled_within_bounds)
{
	char *bomb = text_copy("_Z1f1AI1BS0_E");

	cr_assert_str_eq(scratch_keep(demangle("_ZNSt6vectorIiSaIiEE9push_backERKi")),
			 "std::vector<int, std::allocator<int> >::push_back(int const&)");
	cr_assert_str_eq(scratch_keep(demangle("_RNvC4demo4spin")), "demo::spin");
	cr_assert_str_eq(scratch_keep(demangle("memcpy@@GLIBC_2.14")), "memcpy");
	/* Each parameter is the one before it twice over. */
	for (const char *id = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++)
		text_append(&bomb, "S_IS%c_S%c_E", *id, *id);
	cr_assert_str_eq(scratch_keep(demangle(scratch_keep(bomb))), bomb);
}

Test(kernel_symbols, end_with_the_text_and_know_their_module)
{
	struct kernel_symbols symbols;

	kernel_symbols_load(&symbols,
			    scratch_write("kallsyms", "ffffffff81000000 T _stext\n"
						      "ffffffff81000000 t first\n"
						      "ffffffff81000100 T second\n"
						      "ffffffff81000200 T _etext\n"
						      "ffffffff81000300 D data\n"
						      "ffffffffc0000000 t fill\t[ext4]\n"));
	cr_assert_str_eq(name_at(&symbols.table, 0xffffffff810000ff), "first");
	cr_assert_str_eq(name_at(&symbols.table, 0xffffffff81000100), "second");
	cr_assert_str_eq(name_at(&symbols.table, 0xffffffff81000308), "none");
	cr_assert_str_eq(intern_get(&symbols.modules,
				    symbol_table_find(&symbols.table, 0xffffffffc0000008)->module),
			 "[ext4]");
	kernel_symbols_free(&symbols);
}

Test(kernel_names, agree_with_the_list_of_the_running_kernel)
{
	uint64_t start = strtoull(shell("grep ' T vfs_read$' /proc/kallsyms").out, NULL, 16);
	struct kernel_names names = { 0 };
	struct kernel_name name = kernel_names_find(&names, start + 9);

	/* An ordinary user is shown zeros, and must get no name at all. */
	cr_assert_str_eq(name.symbol ?: "none", start ? "vfs_read" : "none");
	cr_assert_eq(name.start, start);
	cr_assert_str_eq(name.module, "[kernel]");
	kernel_names_free(&names);
}

Test(address_space, lets_a_mapping_split_and_replace_older_ones)
{
	struct binary *old = binary_from_file("/old", -1), *new = binary_from_file("/new", -1);
	struct address_space space = { 0 };
	const struct {
		uint64_t address, offset;
		struct binary *binary;
	} cases[] = { { 0xfff, 0xfff, NULL },
		      { 0x1fff, 0x10fff, old },
		      { 0x2000, 0, new },
		      { 0x3000, 0x12000, old },
		      { 0x4000, 0x4000, NULL } };

	address_space_map(&space, &(struct code_mapping){ 0x1000, 0x3000, 0x10000 }, old);
	address_space_map(&space, &(struct code_mapping){ 0x2000, 0x1000 }, new);
	array_for_each(one, cases) {
		uint64_t address = one->address;

		cr_assert_eq(address_space_resolve(&space, &address), one->binary);
		cr_assert_eq(address, one->offset);
	}
	address_space_map(&space, &(struct code_mapping){ 0, 0x8000 }, new);
	cr_assert(old->users == 0 && new->users == 1);
	address_space_clear(&space);
	binary_free(old);
	binary_free(new);
}

#define EVALUATE(result, ...)                                                     \
	({                                                                        \
		const struct rule_operation list_[] = { __VA_ARGS__ };            \
		expression_evaluate(list_, ARRAY_SIZE(list_), &frame, 0, result); \
	})

Test(expression, reads_only_the_copy_and_always_ends)
{
	const uint64_t words[] = { 11, 22 };
	struct frame_state frame = { .stack_start = 0x1000,
				     .stack = { (const uint8_t *)words, sizeof(words) } };
	uint64_t result;

	frame.registers.value[3] = 0x1000;
	cr_assert(EVALUATE(&result, { 8, .code = DW_OP_breg3 }, { .code = DW_OP_deref },
			   { .code = DW_OP_lit2 }, { .code = DW_OP_minus }));
	cr_assert_eq(result, 20);
	cr_assert_not(EVALUATE(&result, { 9, .code = DW_OP_breg3 }, { .code = DW_OP_deref }));
	cr_assert_not(EVALUATE(&result, { .code = DW_OP_plus }));
	cr_assert_not(EVALUATE(&result, { (uint64_t)-3, .code = DW_OP_skip }));
}
