/* A terminal for a command that runs behind the screens, and what has been written to it. */
#pragma once

#include "base/error.h"
#include "session/output/ring.h"

struct output_capture {
	int terminal; /* the master side; -1 if nothing is captured */
	int keeper;   /* a socket to the process that reads it */
	struct output_ring *ring;
};

#define NO_OUTPUT_CAPTURE ((struct output_capture){ .terminal = -1, .keeper = -1 })

/* Gives the command's side of the terminal, which the caller closes. Free it even if this fails. */
struct error *output_capture_open(struct output_capture *capture, int *command_side);

/*
 * What has been written from that position on, as far as it is still kept. The caller frees the
 * bytes.
 */
struct output_piece output_capture_read(struct output_capture *capture, uint64_t from);

/* The last bytes that have been written up to this moment, at most so many. */
struct output_piece output_capture_read_last(struct output_capture *capture, size_t size);

/* Processes that still use the terminal can go on writing to it. */
void output_capture_free(struct output_capture *capture);
