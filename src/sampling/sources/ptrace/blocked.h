/*
 * The stack of a thread that is blocked now, with any back end. Questions are asked on one thread,
 * and the answers come through the drain, after the mappings that they need.
 *
 * A look disturbs nothing, but the kernel shows only some registers to it, so the stack may come
 * out truncated. A stop gives them all. It causes no EINTR and no sleep ends early, but the
 * scheduler sees the thread wake up to three times around the time of the answer.
 */
#pragma once

#include "sampling/source.h"
#include "sampling/sources/ptrace/question.h"

struct blocked_stacks;

struct error *blocked_stacks_open(const struct target *target, uint32_t measure,
				  uint32_t stack_bytes, struct blocked_stacks **opened);

/* Its `close` operation frees the whole. */
struct source *blocked_stacks_source(struct blocked_stacks *stacks);

/*
 * Does not wait for the thread. Unless this fails there is one answer: a sample of the measure
 * whose weight is the tag, with USER_NONE if the thread has run or ended meanwhile. An answer for
 * which the buffer has no room is counted as a lost sample.
 */
struct error *blocked_stacks_ask(struct blocked_stacks *stacks, struct blocked_question question);
