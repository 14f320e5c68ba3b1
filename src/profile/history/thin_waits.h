/* Keeps the waits of a long live run within a budget. */
#pragma once

#include "profile/waits/log.h"

/*
 * Returns parts for wait_log_exchange(), with which a settled log takes about so many bytes. The
 * single waits that are shortest for their age become sums, and the periods of sums grow with their
 * age. Each thread's and object's totals stay exact. At most `most_keys` keep their stacks.
 */
struct wait_log thin_waits(const struct wait_log *log, uint64_t now, size_t budget,
			   size_t most_keys);
