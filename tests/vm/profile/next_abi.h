/* Put in front of a file of pitop, to make a pitop that wants the next version of the module. */
#pragma once

#include <pitop_abi.h>

enum {
	NEXT_ABI_VERSION = PITOP_ABI_VERSION + 1
};

#undef PITOP_ABI_VERSION
#define PITOP_ABI_VERSION NEXT_ABI_VERSION
