#include "collect/names/downloads.h"

#include <criterion/criterion.h>

#include "base/file.h"
#include "support/scratch.h"

Test(downloads, say_so_when_too_many_are_waiting_to_ask_for_another)
{
	const char *path = built_path("tests/programs/inlining");
	struct binary *binary = binary_from_file(path, file_open_regular(path));
	struct downloads downloads = { .thread.jobs.count = 1000 };

	setenv("DEBUGINFOD_URLS", scratch_text("file://%s", scratch_folder()), true);
	downloads_ask(&downloads, binary);
	cr_assert_str_eq(scratch_keep(downloads.problem),
			 "No debug file for inlining: 1,000 others are waiting for debuginfod");
	cr_assert_eq(binary->users, 0);
	binary_free(binary);
}
