/* The names of system calls by number. The build makes the tables from the kernel's headers. */
#pragma once

#include "base/common.h"

struct call_names {
	const char *const *names; /* NULL where a number has no call */
	size_t count;
};

extern const struct call_names call_names_64, call_names_32;
