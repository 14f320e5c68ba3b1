/*
 * Before Node.js 25, Maglev's code has no position table. But each call that can run JavaScript and
 * each check leads to an exit, which has a position. So those are exact, and the few instructions
 * between two of them count for the one that they lead to. Those that can lead to several count for
 * the inlined call that holds them all.
 */
#pragma once

#include "runtimes/v8/exits.h"

/* Enough for the safepoints of any code whose exits are read. */
#define V8_LONGEST_SAFEPOINTS (16 * V8_MOST_EXITS)

/* The safepoint table follows a code's instructions. Its first bytes tell its size, or 0. */
#define V8_SAFEPOINTS_HEADER 16
size_t v8_maglev_safepoints_size(const struct v8_layout *layout, const uint8_t *header);

/* Makes a table for the instructions before the exits. `safepoints` has the size from above. */
void v8_maglev_positions(const struct v8_layout *layout, const v8_bytes *instructions,
			 const v8_bytes *safepoints, const struct v8_exits *exits,
			 const v8_inlinings *inlinings, v8_positions *positions);
