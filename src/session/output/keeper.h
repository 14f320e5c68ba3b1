/*
 * The process that reads a captured command's terminal. A terminal that nobody reads blocks its
 * writers, and one that nobody holds open sends them SIGHUP. So this is no thread of pitop, which
 * may be stopped or killed, and it lasts as long as anything uses that terminal.
 */
#pragma once

#include "session/output/ring.h"

/* What pitop sends on the socket, a byte each. */
enum keeper_order {
	KEEPER_CATCH_UP, /* it answers with one byte once it has read all that is waiting */
	KEEPER_GOODBYE,	 /* if the socket closes without this, the keeper saves the output itself */
};

/* Call it in a process of its own. `terminal` is the master side, and does not block. */
void keeper_serve(struct output_ring *ring, int terminal, int socket);
