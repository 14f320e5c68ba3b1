/*
 * Machine code as text, by Capstone. The library is loaded only when it is wanted: it has
 * megabytes of tables to relocate, which would slow every start of pitop.
 */
#pragma once

#include "base/error.h"

struct disassembler;

struct decoded {
	size_t size; /* 0 where not even that is known */
	bool branches;
	uint64_t target; /* of a direct jump or call */
	char text[200];	 /* empty for an instruction that Capstone does not know */
};

/* For ELF's EM_X86_64, EM_386 or EM_AARCH64, whichever pitop runs on. */
struct error *disassembler_open(struct disassembler **disassembler, uint16_t machine);

/* The instruction that the bytes start with. */
struct decoded disassembler_decode(struct disassembler *disassembler, const uint8_t *bytes,
				   size_t size, uint64_t address);

void disassembler_close(struct disassembler *disassembler);
