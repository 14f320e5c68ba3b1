#include "sampling/sampler.h"

#include "base/text.h"

void sampler_describe(struct sampler *self, const char *format, ...)
{
	AUTO_FREE char *detail = TEXT_FORMAT_ARGUMENTS(format);

	self->host->operations->describe(self->host, detail);
}

struct error *sampler_sample(struct sampler *self, const struct measure_description *measure,
			     const struct perf_event_attr *trigger, bool *user_only)
{
	struct sampler_host *host = self->host;
	struct sample_request request = { *trigger, host->operations->measure(host, measure) };
	struct source *source;

	if (host->settings->samplers[SAMPLER_GFC].enabled)
		request.stack_bytes = host->settings->gfc.stack_copy_kb * 1024;
	TRY(host->backend->open_samples(host->target, &request, &source));
	if (user_only)
		*user_only = source->user_only;
	host->operations->add_source(host, source, request.measure);
	return NULL;
}
