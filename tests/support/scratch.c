#include "support/scratch.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

/* Criterion runs each test in a process of its own. */
static VECTOR(void *) kept;
static char folder[PATH_MAX];

void *scratch_keep(void *memory)
{
	vector_push(&kept, memory);
	return memory;
}

char *scratch_text(const char *format, ...)
{
	return scratch_keep(TEXT_FORMAT_ARGUMENTS(format));
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
			UNUSED struct FTW *walk)
{
	remove(path);
	return 0;
}

static void remove_folder(void)
{
	nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(void)
{
	if (!*folder) {
		text_set(folder, sizeof(folder), "/tmp/pitop-test-XXXXXX");
		cr_assert_not_null(mkdtemp(folder));
		atexit(remove_folder);
	}
	return folder;
}

const char *scratch_path(const char *name)
{
	return scratch_text("%s/%s", scratch_folder(), name);
}

const char *scratch_write_bytes(const char *name, const void *bytes, size_t size)
{
	for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
		mkdir(scratch_text("%s/%.*s", scratch_folder(), (int)(slash - name), name), 0755);
	const char *path = scratch_path(name);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	cr_assert(fd >= 0 && file_write_all(fd, bytes, size), "cannot write %s", path);
	return path;
}

const char *scratch_write(const char *name, const char *text)
{
	return scratch_write_bytes(name, text, strlen(text));
}

char *scratch_read(const char *path, size_t *size)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *bytes = fd < 0 ? NULL : file_read_all(fd, SIZE_MAX, size);

	cr_assert_not_null(bytes, "cannot read %s", path);
	return scratch_keep(bytes);
}

const char *built_path(const char *name)
{
	char *runner = scratch_keep(realpath("/proc/self/exe", NULL));

	/* The runners are BUILD/tests/NAME. */
	*strrchr(runner, '/') = '\0';
	*strrchr(runner, '/') = '\0';
	return scratch_text("%s/%s", runner, name);
}
