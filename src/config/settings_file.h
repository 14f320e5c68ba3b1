/*
 * The settings file: loading it, and saving one changed key. In both, a NULL path is the default
 * file, and warnings, which are safe to show, are added to a list that may be NULL.
 */
#pragma once

#include "config/options.h"

/* pitop/settings.ini in $XDG_CONFIG_HOME, or else in ~/.config. The caller frees it. */
char *settings_default_path(void);

/*
 * Sets the defaults and then the file's values. Only the default file may be missing. A wrong
 * value is an error that names the file, the line and what is allowed, and leaves the defaults.
 */
struct error *settings_load(struct settings *settings, const struct option_table *table,
			    const char *path, text_list *warnings);

/*
 * Checks a value and writes it to the file, which is created if it is missing. The file is read
 * again first, under a lock, and all else in it stays as it is. A wrong value, or a file that is
 * wrong in another key, is an error and changes nothing.
 */
struct error *settings_save_value(const struct option_table *table, const char *path,
				  const struct settings_option *option, const char *text,
				  text_list *warnings);
