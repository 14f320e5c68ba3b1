/* The limits of docs/limits.md on a source file. */
#include <unistd.h>

#include "listing/origin.h"
#include "profile/store.h"
#include "support/errors.h"
#include "support/scratch.h"

/* From the scratch folder, for a recording that is newer than any file. */
static struct error *read_source(const char *name, text_list *lines)
{
	static const struct profile profile = { .started = INT64_MAX };
	struct origin origin = { &profile, scratch_text("/source=%s", scratch_folder()) };

	return origin_read_source(&origin, scratch_text("/source/%s", name), lines);
}

Test(source_limits, a_line_is_cut_at_1000_bytes)
{
	AUTO_TEXT_LIST text_list lines = { 0 };

	scratch_write("wide.c", scratch_text("%05000d\nnext\n", 0));
	assert_ok(read_source("wide.c", &lines));
	cr_assert_eq(lines.count, 2);
	cr_assert_eq(strlen(lines.items[0]), 1000);
	cr_assert_str_eq(lines.items[1], "next");
}

Test(source_limits, a_file_of_over_32_mib_is_refused)
{
	AUTO_TEXT_LIST text_list lines = { 0 };

	cr_assert_eq(truncate(scratch_write("long.c", "int main;\n"), (32 << 20) + 1), 0);
	assert_fails(read_source("long.c", &lines), "too large");
}
