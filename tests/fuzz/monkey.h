/* Presses keys, clicks and resizes on the real screens, which are drawn to nowhere. */
#pragma once

#include "fuzz/fuzz.h"
#include "session/run.h"

/* What the actions have reached. */
struct monkey_reach {
	uint32_t screens; /* a bit for each */
	size_t deepest_dialog;
};

/*
 * Any bytes are actions, and a printable character is its own key. With `attach` it stays in the
 * list of processes. Whatever is saved goes to the scratch folder.
 */
struct monkey_reach monkey_play(struct run *run, const struct session_plan *attach,
				struct fuzz_bytes actions);
