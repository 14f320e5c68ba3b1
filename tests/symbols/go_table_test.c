#include "symbols/names/go_table.h"

#include <criterion/criterion.h>

#include "base/file.h"
#include "support/process.h"
#include "symbols/binary.h"

Test(go_table, takes_the_start_of_the_code_from_the_module_where_the_header_has_none)
{
	const char *path = built_path("tests/programs/go_module");
	uint64_t start = strtoull(shell_ok("nm '%s' | grep ' in_go$'", path), NULL, 16);
	struct binary *binary = binary_from_file(path, file_open_regular(path));
	struct go_function function;

	cr_assert(go_table_find(binary_go_table(binary), start + 1, &function));
	cr_assert_str_eq(function.name, "main.work");
	cr_assert_eq(function.start, start);
	cr_assert_not(go_table_find(binary_go_table(binary), start - 1, &function));
	binary_free(binary);
}
