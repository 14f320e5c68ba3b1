/*
 * Sees to it that a sampler's samples follow the capture plans. With perf that takes a source of
 * another kind, which is opened only once there is a plan, so that other programs do not pay.
 */
#pragma once

#include "collect/hosted_sampler.h"

/* Changes over each source that a new kind of plan has come for. */
void capturing_catch_up(struct hosted_sampler *hosted);

/* Why the samples of that measure follow no plan, or NULL. */
const struct error *capturing_refusal(const struct hosted_sampler *hosted, uint32_t measure);

/* Tells the user, once, that the measure has only the native frames of the process, and why. */
void capturing_tell_of_lack(struct hosted_sampler *hosted, const struct event *sample,
			    const char *why);
