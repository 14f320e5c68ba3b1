#include "collect/stack_growth.h"

#include <errno.h>
#include <unistd.h>

/* A process that has forbidden tracing keeps the events that it has, but can be given no others. */
static bool has_closed_process(const struct target *target)
{
	vector_for_each(pid, &target->processes) {
		AUTO_FREE char *program = text_format("/proc/%u/exe", *pid);

		if (readlink(program, &(char){ 0 }, 1) < 0 && errno == EACCES)
			return true;
	}
	return false;
}

/*
 * The new source starts before the old one ends, so that no event is missed. But an ordinary user
 * may lack the locked memory for both, and gets a gap of a moment. Returns whether it has a source.
 */
static bool grow_stack_copy(const struct sampler_host *host, struct drain *drain,
			    struct hosted_source *hosted)
{
	struct sample_request request = hosted->request;
	struct source *old = hosted->source;
	bool overlaps = !geteuid();

	hosted->may_grow = false;
	request.cpus = &hosted->cpus;
	if (!overlaps) {
		drain_remove(drain, old);
		old->operations->close(old);
	}
	request.stack_bytes = LARGEST_STACK_COPY_KB * 1024;
	AUTO_ERROR struct error *error =
		host->backend->open_samples(host->target, &request, &hosted->source);

	if (overlaps && !error) {
		drain_replace(drain, old, hosted->source);
		old->operations->close(old);
	}
	if (overlaps)
		return true;
	request.stack_bytes = hosted->request.stack_bytes;
	AUTO_ERROR struct error *again =
		error ? host->backend->open_samples(host->target, &request, &hosted->source) : NULL;

	if (!again)
		drain_add(drain, hosted->source);
	return !again;
}

void stack_growth_apply(struct hosted_sampler *hosted, const id_vector *measures)
{
	for (size_t i = hosted->sources.count; i--;) {
		struct hosted_source *source = &hosted->sources.items[i];

		if (!source->may_grow || !id_vector_contains(measures, source->measure) ||
		    has_closed_process(hosted->host.target) ||
		    grow_stack_copy(&hosted->host, hosted->drain, source))
			continue;
		/* As a rule, the target has ended meanwhile. */
		hosted_sampler_record_measuring(hosted, source->measure, false);
		hosted_source_free(source);
		vector_remove(&hosted->sources, i);
	}
}
