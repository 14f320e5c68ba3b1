/* Runs the samplers that the settings ask for, as their host, and records their states. */
#pragma once

#include "collect/collector.h"
#include "sampling/drain.h"
#include "sampling/sampler.h"

struct hosted_source {
	struct source *source;
	uint32_t measure;
	bool may_grow;		       /* its stack copy, by opening this request again */
	struct sample_request request; /* whose CPUs are these */
	id_vector cpus;
};

struct hosted_sampler {
	struct sampler_host host;
	struct sampler_set *set;
	enum sampler_id id;
	struct sampler *sampler; /* NULL unless it runs */
	VECTOR(struct hosted_source) sources;
	struct error *failure; /* why it is unavailable */
	char *detail;
	uint64_t cpu_period; /* that of its measure */
};

/* Set the first four members of a zeroed set. */
struct sampler_set {
	struct collector *collector;
	struct drain *drain;
	const struct target *target;
	const struct backend *backend;

	struct settings settings;
	bool sampling;
	struct hosted_sampler samplers[SAMPLER_COUNT];
	id_vector span_measures;
};

/* Starts, stops and restarts samplers to match. While not `sampling`, none runs. */
void sampler_set_update(struct sampler_set *set, const struct settings *settings, bool sampling);

/* Polls those that are due. Returns when the next one is. */
uint64_t sampler_set_poll(struct sampler_set *set);

/* Returns whether the event is one for the samplers of spans, and so for nothing else. */
bool sampler_set_follow(struct sampler_set *set, const struct event *event);

void sampler_set_notice(struct sampler_set *set, const struct event *event);
void sampler_set_observe(struct sampler_set *set, const struct sample_event *sample);

/*
 * Around a restart of the recorder. All samplers give their readings up to now; those that keep ids
 * stop, and start again afterwards. The others and their sources run on.
 */
void sampler_set_before_new_ids(struct sampler_set *set);
void sampler_set_after_new_ids(struct sampler_set *set);

void sampler_set_list_stacks(struct sampler_set *set, stack_places *places);

/* Ends the run: takes last readings, and stops everything without recording it as switched off. */
void sampler_set_finish(struct sampler_set *set);

/* Call it once no more events will come. */
void sampler_set_free(struct sampler_set *set);
