#include "os/process_memory.h"

#include <criterion/criterion.h>
#include <sys/mman.h>
#include <unistd.h>

Test(process_memory, ends_a_read_where_the_mapping_ends)
{
	size_t page = sysconf(_SC_PAGESIZE);
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct process_memory memory = process_memory_open(getpid());
	uint64_t end = (uintptr_t)pages + page;
	char held[16] = { 0 }, once[16] = { 0 };

	memcpy(pages + page - 4, "end", 4);
	munmap(pages + page, page);
	cr_assert_eq(process_memory_read(&memory, end - 4, held, sizeof(held)), 4);
	cr_assert_eq(process_memory_read_once(getpid(), end - 4, once, sizeof(once)), 4);
	cr_assert_str_eq(held, "end");
	cr_assert_str_eq(once, "end");
	cr_assert_eq(process_memory_read(&memory, end, held, 1), 0);
	cr_assert_eq(process_memory_read_once(getpid(), end, once, 1), 0);
	process_memory_close(&memory);
	cr_assert_eq(process_memory_read(&memory, end - 4, held, 1), 0);
	munmap(pages, page);
}
