/* What is known of tests/programs/inlining.c. */
#pragma once

#include "support/report.h"
#include "support/truth.h"

/* The number of the line that has these words in its comment. */
const char *inlining_line(const char *words);

/*
 * The true share of code that spins for that long in the last run of the program, with what fell
 * on it and without. The program knows what interrupts and the host took only for the run as a
 * whole, so the ranges allow for all of it. Only a build with -DTIMED knows its own spinning.
 */
struct range inlining_total_pct(double milliseconds);
struct range inlining_self_pct(double milliseconds);

/* A run has 200 samples. At least six, where a timer misses a stretch by about one at each end. */
#define assert_spun(share, range) \
	assert_within(share, range, MAX(3, sliced_share_tolerance(CLAMP((range).most, 1, 99), 200)))

/* A recording of `inlining nested`, under any name, has its inlined functions and their lines. */
void assert_has_inlines(const char *recording);
