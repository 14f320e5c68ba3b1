/*
 * Sampling periods that stay out of step with programs. A loop whose length is a simple fraction or
 * multiple of the period is sampled at the same few places for ever, and most loops have a round
 * length. Jitter would cure that, but the period of an inherited perf event cannot be changed. So
 * one period is drawn for each run, close to the one asked for and in a poor ratio to every round
 * length. A sample's weight is the period that was drawn.
 */
#pragma once

#include <stdint.h>

/* Nanoseconds: 1.5 to 4 % less than `asked`, or as much more where that would be under `least`. */
uint64_t period_draw_time(uint64_t asked, uint64_t least);

/*
 * Events: a number with no small factor, within 4 % of `asked` if there is one, and not under
 * `least`. Loops of up to ten events are all common, so the period is 1 or else at least 11.
 */
uint64_t period_draw_count(uint64_t asked, uint64_t least);
