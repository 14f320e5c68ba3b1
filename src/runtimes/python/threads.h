/* What is read of a Python thread apart from its frames. */
#pragma once

#include "runtimes/python/objects.h"

/*
 * The name that `threading` has for the sampled thread, which the caller frees; or NULL.
 * `active` keeps the address of that module's table of threads, and starts as 0.
 */
char *python_thread_name(struct python_reader *reader, const struct python_header *thread,
			 uint64_t *active);

/*
 * CPython keeps each thread's state under a pthread key, and glibc keeps the values of the first
 * keys in the thread's own structure. Returns how far from the thread pointer that is, or 0.
 */
int32_t python_thread_slot(struct python_reader *reader, const struct python_header *thread);
