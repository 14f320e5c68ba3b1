#include "support/settings.h"

#include <criterion/criterion.h>

#include "support/errors.h"

sampler_id sampler_named(const char *id)
{
	sampler_id found = 0;

	while (found < SAMPLER_COUNT && strcmp(sampler_type_of(found)->id, id) != 0)
		found++;
	cr_assert_lt(found, SAMPLER_COUNT, "no sampler is called %s", id);
	return found;
}

void put_setting(struct settings *settings, const char *key, const char *text)
{
	const struct settings_option *option;

	assert_ok(settings_option_find(settings->options, key, &option));
	assert_ok(settings_option_parse(option, text, settings, NULL));
}
