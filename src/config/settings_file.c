#include "config/settings_file.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "config/file/document.h"
#include "config/file/replace.h"
#include "config/paths.h"

/* A file of another program's would otherwise fill the screen. */
#define MOST_WARNINGS 20

#define COMMENT_HINT \
	"the # and what follows are part of the value; a comment after a value starts with ;"

struct loader {
	const struct option_table *table;
	const char *path;
	struct settings *settings;
	text_list *warnings;
	size_t warning_count;
	const struct settings_option *skipped; /* about to be replaced, so it may be wrong */
	unsigned int *lines;		       /* for each option, where it was set, or 0 */
};

char *settings_default_path(void)
{
	const char *folder = getenv("XDG_CONFIG_HOME");

	if (folder && *folder == '/')
		return text_format("%s/pitop/settings.ini", folder);
	return paths_expand_home("~/.config/pitop/settings.ini");
}

static PRINTF_LIKE(3) void warn(struct loader *loader, unsigned int line, const char *format, ...)
{
	if (!loader->warnings || ++loader->warning_count > MOST_WARNINGS + 1)
		return;
	AUTO_FREE char *message = loader->warning_count > MOST_WARNINGS ?
					  text_copy("further warnings are left out") :
					  TEXT_FORMAT_ARGUMENTS(format);

	vector_push(loader->warnings,
		    text_make_safe(text_format("%s:%u: %s", loader->path, line, message)));
}

static const struct settings_option *find_option(struct loader *loader,
						 const struct document_entry *entry)
{
	AUTO_FREE char *key =
		text_format("%s%s%s", entry->section, *entry->section ? "." : "", entry->name);
	const struct settings_option *option =
		*entry->section ? settings_option_lookup(loader->table, key) : NULL;

	if (option || !loader->warnings || loader->warning_count > MOST_WARNINGS)
		return option;
	if (!*entry->section) {
		warn(loader, entry->line, "'%s' is ignored: it stands before the first [section]",
		     key);
		return NULL;
	}
	AUTO_ERROR struct error *unknown = settings_option_find(loader->table, key, &option);

	warn(loader, entry->line, "%s", unknown->message);
	return NULL;
}

static struct error *load_entry(struct loader *loader, const struct document_entry *entry)
{
	const struct settings_option *option = find_option(loader, entry);
	AUTO_TEXT_LIST text_list warnings = { 0 };

	if (!option || option == loader->skipped)
		return NULL;
	unsigned int *line = &loader->lines[option - loader->table->rows.items];
	struct error *error =
		settings_option_parse(option, entry->value, loader->settings, &warnings);
	bool has_comment = strstr(entry->value, " # ");

	if (error && has_comment)
		error_append(error, "; " COMMENT_HINT);
	if (error && !settings_option_must_stay_on(option, entry->value))
		return error_wrap(error, "%s:%u: %s", loader->path, entry->line, option->key);
	if (error)
		warn(loader, entry->line, "%s: %s", option->key, error->message);
	error_free(error);
	if (*line)
		warn(loader, entry->line, "%s is also set on line %u; the later value is used",
		     option->key, *line);
	*line = entry->line;
	if (has_comment)
		warn(loader, entry->line, "%s: " COMMENT_HINT, option->key);
	vector_for_each(warning, &warnings)
		warn(loader, entry->line, "%s", *warning);
	return NULL;
}

static struct error *check_option(struct loader *loader, const struct settings_option *option)
{
	unsigned int line = loader->lines[option - loader->table->rows.items];
	struct error *error = line ? settings_option_check(option, loader->settings) : NULL;

	if (!error)
		return NULL;
	/* The file may come from a machine that has this event, and nothing here needs it yet. */
	if (error->system_code != ENOENT || option->sampler == SAMPLER_NONE ||
	    loader->settings->samplers[option->sampler].enabled)
		return error_wrap(error, "%s:%u: %s", loader->path, line, option->key);
	warn(loader, line, "%s: %s", option->key, error->message);
	error_free(error);
	return NULL;
}

static struct error *load_entries(struct loader *loader, const struct document *document)
{
	vector_for_each(entry, &document->entries)
		if (entry->name)
			TRY(load_entry(loader, entry));
	return NULL;
}

/* Catalogs go first: a counter cannot be right while its catalog is wrong. */
static struct error *check_options(struct loader *loader)
{
	vector_for_each(option, &loader->table->rows)
		if (option->type == SETTING_CATALOG)
			TRY(check_option(loader, option));
	vector_for_each(option, &loader->table->rows)
		if (option->type != SETTING_CATALOG)
			TRY(check_option(loader, option));
	return NULL;
}

/* A pipe is welcome, as in --settings <(...), but one without a writer must not block. */
static int open_to_load(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	if (fd >= 0)
		fcntl(fd, F_SETFL, 0);
	return fd;
}

struct error *settings_load(struct settings *settings, const struct option_table *table,
			    const char *path, text_list *warnings)
{
	AUTO_FREE char *chosen = path ? text_copy(path) : settings_default_path();
	AUTO_FREE unsigned int *lines = memory_new_array(unsigned int, table->rows.count);
	struct loader loader = { table, chosen, settings, warnings, .lines = lines };
	AUTO_DOCUMENT struct document document = { 0 };

	settings_set_defaults(settings, table);
	AUTO_CLOSE int fd = open_to_load(chosen);
	int code = errno;

	if (fd < 0 && path)
		return error_system(code, "cannot read the settings file %s", chosen);
	if (fd < 0 && code != ENOENT && code != ENOTDIR && warnings)
		vector_push(warnings,
			    text_make_safe(text_format("cannot read %s: %s; the defaults are used",
						       chosen, strerror(code))));
	TRY(document_read(&document, fd, chosen));
	struct error *error = load_entries(&loader, &document);

	if (!error)
		error = check_options(&loader);
	if (error)
		settings_set_defaults(settings, table);
	return error;
}

/* A path is kept as it was typed, with its ~; anything else in its plain form. */
static char *text_to_save(const struct settings_option *option, const char *typed,
			  const struct settings *settings)
{
	if (option->type != SETTING_PATH && option->type != SETTING_CATALOG)
		return settings_option_format(option, settings);
	return text_copy(typed);
}

static struct error *change_document(struct document *document, const struct option_table *table,
				     const char *path, const struct settings_option *option,
				     const char *text, text_list *warnings)
{
	AUTO_FREE struct settings *settings = memory_new(struct settings);
	AUTO_FREE unsigned int *lines = memory_new_array(unsigned int, table->rows.count);
	struct loader loader = { table, path, settings, .skipped = option, .lines = lines };

	settings_set_defaults(settings, table);
	TRY(load_entries(&loader, document));
	TRY(error_wrap(settings_option_set(option, text, settings, warnings), "%s", option->key));
	/* What is saved must load: enabling a sampler makes its unknown events errors. */
	TRY(check_options(&loader));

	const char *name = settings_option_name(option);
	AUTO_FREE char *section = text_format("%.*s", (int)(name - 1 - option->key), option->key);
	AUTO_FREE char *value = text_to_save(option, text, settings);

	return error_wrap(document_set(document, section, name, value), "%s", option->key);
}

struct error *settings_save_value(const struct option_table *table, const char *path,
				  const struct settings_option *option, const char *text,
				  text_list *warnings)
{
	AUTO_FREE char *chosen = path ? text_copy(path) : settings_default_path();
	AUTO_DOCUMENT struct document document = { 0 };

	if (!path && *chosen == '~')
		return error_new("there is no home folder to keep settings in; set HOME or "
				 "XDG_CONFIG_HOME, or name a file with --settings");
	AUTO_REPLACEMENT struct replacement replacement;

	TRY(error_wrap(replacement_begin(&replacement, chosen), "cannot save %s", chosen));
	TRY(document_read(&document, replacement.old_fd, chosen));
	TRY(change_document(&document, table, chosen, option, text, warnings));
	return error_wrap(replacement_commit(&replacement, &document.encoding, document.text),
			  "cannot save %s", chosen);
}
