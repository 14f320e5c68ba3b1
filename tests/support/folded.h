/* Checks whole stacks against the chain of calls that a program is known to make. */
#pragma once

#include "support/report.h"

struct chain_count {
	double whole;	  /* samples that have all of the chain */
	double truncated; /* that have [truncated], and then an end of it */
};

/*
 * The chain is functions joined by ';', and ends in the one that matters. Every stack that has that
 * function must come to it by the chain, or the test fails. A chain that starts with '*' may have
 * anything before it, and a function named '?' is any one. The others are patterns, as of the
 * shell. Inlined functions are left out.
 */
struct chain_count count_chain(const char *file, const char *chain);

/* Besides, it was sampled, and at least this share of its stacks is whole. */
void assert_chain(const char *file, const char *chain, double least_pct);
