#include "base/memory.h"

#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE (2UL << 20)

/* A large profile's tables are read at random, which huge pages make about twice as fast. */
static void *checked(void *memory, size_t size)
{
	size_t page = getpagesize(), before = (uintptr_t)memory % page;

	if (!memory)
		abort();
	/* All of the block, since one that the kernel has split could only grow by being copied. */
	if (size >= 2 * HUGE_PAGE)
		madvise((char *)memory - before, before + malloc_usable_size(memory),
			MADV_HUGEPAGE);
	return memory;
}

void *memory_zeroed(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), MAX(size, 1)), count * size);
}

void *memory_resize(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, MAX(count, 1), MAX(size, 1)), count * size);
}

void *memory_copy(const void *memory, size_t size)
{
	void *copy = memory_resize(NULL, size, 1);

	return size ? memcpy(copy, memory, size) : copy;
}

void memory_cleanup(void *pointer_to_pointer)
{
	free(*(void **)pointer_to_pointer);
}
