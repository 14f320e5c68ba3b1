/*
 * How a history of so many bytes is shared out. Names and stacks take what they need, up to a
 * limit, and samples get half of what is left. The other half is for a draft of them.
 */
#pragma once

#include "base/common.h"

/* A stack and its node, with what the tables, a flame tree and a draft each keep by stack. */
#define BYTES_PER_STACK 33
/* What leads to it from a batch's id, for as long as the recorder knows it. */
#define BYTES_PER_OWN_STACK 6

/* Names cannot be made coarser, so beyond this the profile outgrows its history. */
static inline size_t budget_for_names(size_t history)
{
	return history / 2;
}

/* What those names leave for all stacks. The two together never count for more. */
static inline size_t budget_for_stacks(size_t history, size_t names)
{
	return history / 16 * 11 - MIN(names, budget_for_names(history));
}

/*
 * For the stacks that a recorder knows, in it and in the profile that watches it. Once it has
 * forgotten some, the profile also holds those of them that its samples still need.
 */
static inline size_t budget_for_own_stacks(size_t history, size_t names, bool has_forgotten)
{
	return MIN(budget_for_stacks(history, names), history / 16 * 9) / (has_forgotten ? 2 : 1);
}

/* For a recorder that only writes a file. */
static inline size_t budget_for_unwatched_stacks(size_t history)
{
	return history / 4;
}

/* For the stacks that a sweep leaves to coarse time. */
static inline size_t budget_for_coarse_stacks(size_t history)
{
	return history / 16;
}

/* An eighth is set aside for the collector and the screens. */
static inline size_t budget_for_samples(size_t history, size_t names, size_t stacks)
{
	size_t taken = MIN(names, budget_for_names(history)) +
		       MIN(stacks, budget_for_stacks(history, names));

	return (history / 8 * 7 - taken) / 2;
}
