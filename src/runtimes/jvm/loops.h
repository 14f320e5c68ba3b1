/*
 * Between safepoints the compiler keeps no record of which inlined method an instruction belongs
 * to, so the safepoints on either side must tell. For code in a loop those must be in the loop: the
 * code before and after it is often another method's.
 */
#pragma once

#include "runtimes/jvm/blobs.h"
#include "unwind/processor.h"

struct jvm_loop {
	/* The scopes at both ends of the shortest way back to the address that passes any. */
	const struct jvm_pc *first, *last;
	/*
	 * The address is in an inner loop that has no safepoint, and that way is no mere poll for
	 * it.
	 */
	bool lacks_safepoint;
};

/* It looks only at the code nearby, and only on x86-64. */
struct jvm_loop jvm_find_loop(const struct code_reader *code, const struct jvm_blobs *blobs,
			      const struct jvm_blob *blob, uint64_t address);
