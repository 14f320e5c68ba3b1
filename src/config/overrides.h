/*
 * Settings that a command line changes for one run. They are gathered while the options are read
 * and applied, in that order, once the file is loaded. Every error here is a usage error.
 */
#pragma once

#include "config/options.h"

struct override {
	const struct settings_option *option;
	char *value;
};

/* A zeroed list is empty. */
typedef VECTOR(struct override) override_list;

/* For --set KEY=VALUE. */
struct error *overrides_add_assignment(override_list *overrides, const struct option_table *table,
				       const char *assignment);

/* For --enable and --disable: sampler ids between commas, or "all". */
struct error *overrides_add_samplers(override_list *overrides, const struct option_table *table,
				     const char *ids, bool enabled);

/* Applies them all, or on an error none. */
struct error *overrides_apply(const override_list *overrides, struct settings *settings,
			      text_list *warnings);

void overrides_free(override_list *overrides);
