/*
 * Hosts one sampler without a session. What the sampler writes ends in a real profile, so a test
 * can look at its tracks and at its views. The host is freed when the test ends.
 */
#pragma once

#include "profile/recorder.h"
#include "profile/store.h"
#include "profile/tracks/track_view.h"
#include "support/report.h"
#include "support/settings.h"

struct fake_host {
	struct sampler_host host;
	/* The defaults and the whole system, unless the test changes them before the start. */
	struct settings settings;
	struct target target;

	struct sampler *sampler;	   /* NULL while it is stopped */
	const char *detail;		   /* what it last described itself as, or "" */
	VECTOR(struct source *) sources;   /* nobody drains them */
	VECTOR(struct span_reading) spans; /* whose contexts are the threads' own numbers */
	uint64_t start;			   /* the time that is 0 in the profile */
	struct recorder recorder;
	struct profile profile;
};

/* `root` stands before /proc, /sys and /dev: scratch_folder(), or "" for the real ones. */
struct fake_host *fake_host_new(const char *sampler, const char *root);

/* A sampler that fails in one of these is stopped. */
struct error *fake_host_start(struct fake_host *fake);
struct error *fake_host_poll(struct fake_host *fake);

/* The last poll, and then the stop. */
struct error *fake_host_finish(struct fake_host *fake);

/* An event without a time happens now. */
void fake_host_notice(struct fake_host *fake, struct event event);

/* All that was written so far. */
struct profile *fake_host_profile(struct fake_host *fake);

/* The first track of that name with that label, or NULL. A NULL key takes any labels. */
const struct track *fake_host_track(struct fake_host *fake, const char *name, const char *key,
				    const char *value);

/* The view of the whole run so far, as `pitop report --format csv` would give it. */
struct csv fake_host_view(struct fake_host *fake, const char *name);
