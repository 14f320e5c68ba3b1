/* Hosts the samplers without a session, which could not start where sampling is denied. */
#include <unistd.h>

#include "session/checkup/checkup.h"
#include "session/collect/sampler_set.h"

#define SAMPLERS "Samplers"

struct trial {
	struct target target;
	struct drain drain;
	struct collector collector;
	struct sampler_set samplers;
};

static void add_sampler(finding_list *findings, const struct hosted_sampler *hosted,
			bool can_sample)
{
	const char *id = sampler_id_name(hosted->id), *name = sampler_type_of(hosted->id)->name;

	if (hosted->failure)
		finding_add(findings, SAMPLERS, id, VERDICT_FAILS, "%s: %s", name,
			    hosted->failure->message);
	else if (!can_sample)
		finding_add(findings, SAMPLERS, id, VERDICT_LIMITED,
			    "%s: ready, but it runs only beside a back end that works", name);
	else
		finding_add(findings, SAMPLERS, id, VERDICT_WORKS, "%s%s%s", name,
			    hosted->detail ? ": " : "", hosted->detail ?: "");
}

void checkup_samplers(finding_list *findings, const struct settings *settings, bool can_sample)
{
	AUTO_FREE struct settings *all_on = memory_copy(settings, sizeof(*settings));
	AUTO_FREE struct trial *trial = memory_new(struct trial);
	struct sampler_set *set = &trial->samplers;

	array_for_each(sampler, all_on->samplers)
		sampler->enabled = true;
	trial->target.kind = TARGET_PROCESSES;
	vector_push(&trial->target.processes, getpid());
	drain_init(&trial->drain);
	collector_init(&trial->collector, &trial->target);
	set->collector = &trial->collector;
	set->drain = &trial->drain;
	set->target = &trial->target;
	error_free(backend_choose("auto", &set->backend));

	sampler_set_update(set, all_on, true);
	sampler_set_poll(set);
	array_for_each(hosted, set->samplers)
		if (sampler_type_of(hosted->id))
			add_sampler(findings, hosted, can_sample);

	sampler_set_finish(set);
	drain_free(&trial->drain);
	collector_free(&trial->collector);
	vector_free(&trial->target.processes);
}
