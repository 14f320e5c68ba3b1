/* What the store says of a binary that it has no room for. */
#include <criterion/criterion.h>
#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "os/memory_map.h"
#include "symbols/binary_store.h"

/* Of the C library, once a sample has hit it. */
static limit_set told_limits(struct binary_store store)
{
	AUTO_MEMORY_MAP struct memory_map map;
	struct file_root *root = NULL;
	struct mapper mapper = { getpid(), getpid(), &root, true, clock_now() };
	struct binary_lack lack = { 0 }, again;

	cr_assert(memory_map_read(&map, getpid()));
	const struct code_mapping *code =
		&memory_map_find(&map, (uintptr_t)dlsym(RTLD_DEFAULT, "getppid"))->mapping;

	binary_site(binary_store_get(&store, &mapper, code), 0);
	limit_set limits = binary_store_take_lack(&store, &lack) ? lack.limits : LIMIT_NONE;

	cr_assert_not(binary_store_take_lack(&store, &again));
	file_root_hold(&root, NULL);
	binary_store_free(&store);
	return limits;
}

Test(store_limits, of_open_files_and_of_copies_from_memory_are_told_once)
{
	struct rlimit files;
	int next = dup(STDERR_FILENO);

	cr_assert_not(told_limits((struct binary_store){ 0 }));
	cr_assert(!getrlimit(RLIMIT_NOFILE, &files) && !close(next));
	cr_assert_not(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ next + 16, files.rlim_max }));
	cr_assert_eq(told_limits((struct binary_store){ 0 }), LIMIT_OPEN_FILES);
	cr_assert_eq(told_limits((struct binary_store){ .image_bytes = MIB(512) - 4096 }),
		     LIMIT_OPEN_FILES | LIMIT_IMAGES);
	setrlimit(RLIMIT_NOFILE, &files);
}
