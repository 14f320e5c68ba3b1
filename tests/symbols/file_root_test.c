#include "symbols/files/file_root.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "support/scratch.h"

static const char *text_at(const struct file_root *root, const char *path)
{
	AUTO_CLOSE int fd = file_root_open(root, path);

	return fd < 0 ? "none" : scratch_keep(file_read_all(fd, 100, NULL));
}

Test(file_root, keeps_links_and_dots_inside_and_opens_no_fifo)
{
	const char *outside = scratch_write("file", "outside");

	scratch_write("jail/file", "inside");
	AUTO_CLOSE int fd = open(scratch_path("jail"), O_PATH | O_CLOEXEC);
	struct file_root root = { fd };

	cr_assert(!symlink("/file", scratch_path("jail/own")) &&
		  !symlink(outside, scratch_path("jail/escape")) &&
		  !mkfifo(scratch_path("jail/fifo"), 0600));
	cr_assert_str_eq(text_at(NULL, outside), "outside");
	cr_assert_str_eq(text_at(&root, "/file"), "inside");
	cr_assert_str_eq(text_at(&root, "/fifo"), "none");
	if (syscall(SYS_openat2, fd, "", NULL, 0) && errno != EINVAL)
		cr_skip_test("this kernel has no openat2()");
	cr_assert_str_eq(text_at(&root, "/own"), "inside");
	cr_assert_str_eq(text_at(&root, "/../file"), "inside");
	cr_assert_str_eq(text_at(&root, "/escape"), "none");
}
