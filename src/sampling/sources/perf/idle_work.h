/*
 * Adds to a clock's samples of the whole system those of interrupts on idle CPUs, which the kernel
 * leaves out along with the idle time.
 *
 * They come from a second clock. The kernel allows an event so many samples between two ticks, and
 * an idle CPU has no ticks, so a clock that samples idle time is paused sooner or later. Were that
 * the threads' clock, it would miss the start of whatever wakes up next.
 */
#pragma once

#include "sampling/source.h"

/* Takes over `*source`, which was opened for the request, and replaces it unless this fails. */
struct error *idle_work_add(const struct sample_request *request, struct source **source);
