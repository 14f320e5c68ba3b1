#include "base/memory.h"

#include <string.h>

static void *checked(void *memory)
{
	if (!memory)
		abort();
	return memory;
}

void *memory_zeroed(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, MAX(count, 1), MAX(size, 1)));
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
