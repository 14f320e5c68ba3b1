#include "config/overrides.h"

#include <strings.h>

static struct error *as_usage(struct error *error)
{
	if (error)
		error->usage = true;
	return error;
}

struct error *overrides_add_assignment(override_list *overrides, const char *assignment)
{
	const char *equals = strchr(assignment, '=');
	const struct settings_option *option;

	if (!equals)
		return error_usage("'%s' is not KEY=VALUE, such as gpp.sampling_period_ms=10",
				   assignment);
	AUTO_FREE char *key = text_format("%.*s", (int)strcspn(assignment, "= \t"), assignment);

	TRY(as_usage(settings_option_find(key, &option)));
	vector_push(overrides, (struct override){ option, text_copy(equals + 1) });
	return NULL;
}

static void add_switch(override_list *overrides, enum sampler_id id, bool enabled)
{
	AUTO_FREE char *key = text_format("%s.enabled", sampler_id_name(id));

	vector_push(overrides, (struct override){ settings_option_lookup(key),
						  text_copy(enabled ? "true" : "false") });
}

static struct error *add_sampler(override_list *overrides, const char *name, bool enabled)
{
	AUTO_FREE char *known = NULL;
	bool all = !strcasecmp(name, "all");

	for (enum sampler_id id = 0; id < SAMPLER_COUNT; id++) {
		if (!strcasecmp(name, sampler_id_name(id))) {
			add_switch(overrides, id, enabled);
			return NULL;
		}
		if (all && id != SAMPLER_GPP)
			add_switch(overrides, id, enabled);
		text_append(&known, "%s, ", sampler_id_name(id));
	}
	return all ? NULL : error_usage("unknown sampler '%s'; choose from %sor all", name, known);
}

struct error *overrides_add_samplers(override_list *overrides, const char *ids, bool enabled)
{
	AUTO_FREE char *copy = text_copy(ids);
	char *rest;
	const char *name = strtok_r(copy, ", ", &rest);

	do
		TRY(add_sampler(overrides, name ? name : "", enabled));
	while ((name = strtok_r(NULL, ", ", &rest)));
	return NULL;
}

struct error *overrides_apply(const override_list *overrides, struct settings *settings,
			      trace_point_checker *check, text_list *warnings)
{
	AUTO_FREE struct settings *changed = memory_copy(settings, sizeof(*settings));

	vector_for_each(item, overrides) {
		struct error *error =
			settings_option_parse(item->option, item->value, changed, warnings);

		TRY(as_usage(error_wrap(error, "%s", item->option->key)));
	}
	vector_for_each(item, overrides) {
		struct error *error = settings_option_check(item->option, changed, check);

		TRY(as_usage(error_wrap(error, "%s", item->option->key)));
	}
	*settings = *changed;
	return NULL;
}

void overrides_free(override_list *overrides)
{
	vector_for_each(item, overrides)
		free(item->value);
	vector_free(overrides);
}
