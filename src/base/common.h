/* Small macros and the standard headers that every file needs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN and MAX */

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define CLAMP(value, low, high) MAX(low, MIN(value, high))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define UNUSED __attribute__((unused))

/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

// NOLINTBEGIN(bugprone-macro-parentheses): item is a declaration
#define array_for_each(item, array) \
	for (typeof(&(array)[0]) item = (array); item < (array) + ARRAY_SIZE(array); item++)
// NOLINTEND(bugprone-macro-parentheses)

/* No entry, in any table that is indexed by 32-bit ids. */
#define NO_ID UINT32_MAX
