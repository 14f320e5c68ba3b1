#include "config/overrides.h"

#include <strings.h>

static struct error *as_usage(struct error *error)
{
	if (error)
		error->usage = true;
	return error;
}

struct error *overrides_add_assignment(override_list *overrides, const struct option_table *table,
				       const char *assignment)
{
	const char *equals = strchr(assignment, '=');
	const struct settings_option *option;

	if (!equals)
		return error_usage("'%s' is not KEY=VALUE, such as gpp.sampling_period_ms=10",
				   assignment);
	AUTO_FREE char *key = text_format("%.*s", (int)strcspn(assignment, "= \t"), assignment);

	TRY(settings_option_find(table, key, &option));
	vector_push(overrides, (struct override){ option, text_copy(equals + 1) });
	return NULL;
}

static struct error *add_sampler(override_list *overrides, const struct option_table *table,
				 const char *name, bool enabled)
{
	AUTO_FREE char *known = NULL;
	bool all = !strcasecmp(name, "all");

	for (sampler_id id = 0; id < table->samplers.count; id++) {
		const struct sampler_section *section = &table->samplers.items[id];
		bool is_named = !strcasecmp(name, section->id);

		if (is_named || (all && !section->always_on))
			vector_push(overrides,
				    (struct override){ settings_switch_of(table, id),
						       text_copy(enabled ? "true" : "false") });
		if (is_named)
			return NULL;
		text_append(&known, "%s, ", section->id);
	}
	return all ? NULL : error_usage("unknown sampler '%s'; choose from %sor all", name, known);
}

struct error *overrides_add_samplers(override_list *overrides, const struct option_table *table,
				     const char *ids, bool enabled)
{
	AUTO_FREE char *copy = text_copy(ids);
	char *rest;
	const char *name = strtok_r(copy, ", ", &rest);

	do
		TRY(add_sampler(overrides, table, name ? name : "", enabled));
	while ((name = strtok_r(NULL, ", ", &rest)));
	return NULL;
}

struct error *overrides_apply(const override_list *overrides, struct settings *settings,
			      text_list *warnings)
{
	AUTO_FREE struct settings *changed = memory_copy(settings, sizeof(*settings));

	vector_for_each(item, overrides) {
		struct error *error =
			settings_option_parse(item->option, item->value, changed, warnings);

		TRY(as_usage(error_wrap(error, "%s", item->option->key)));
	}
	vector_for_each(item, overrides) {
		struct error *error = settings_option_check(item->option, changed);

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
