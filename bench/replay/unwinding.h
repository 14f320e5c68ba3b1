/*
 * How fast the collector unwinds, names and stores the samples of a real program, once it is warm.
 */
#pragma once

#include "base/error.h"

/* Runs the command under perf_event_open. The batches are written to the descriptor. */
struct error *unwinding_measure(char *const *command, int fd, double *samples_per_second);
