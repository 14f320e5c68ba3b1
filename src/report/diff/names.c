#include "report/diff/names.h"

#include <ctype.h>

#include "base/file.h"

#define DIGITS "0123456789"

/* The length of ".isra.0" or the like at the start of the text, or 0. */
static size_t suffix_length(const char *text)
{
	static const char *const kinds[] = { "constprop", "isra",	 "part",       "cold",
					     "lto_priv",  "llvm",	 "localalias", "__uniq",
					     "clone",	  "specialized", "argelim",    "argprom" };

	array_for_each(kind, kinds) {
		if (!text_starts_with(text + 1, *kind))
			continue;
		const char *end = text + 1 + strlen(*kind);

		while (end[0] == '.' && isdigit((unsigned char)end[1]))
			end += 1 + strspn(end + 1, DIGITS);
		if (!*end || *end == '.')
			return end - text;
	}
	return 0;
}

static bool is_only_suffixes(const char *text)
{
	for (size_t length; *text == '.' && (length = suffix_length(text));)
		text += length;
	return !*text;
}

char *matching_plain_name(const char *name)
{
	const char *end = strstr(name, " [clone .") ?: name + strlen(name);

	for (const char *dot = strchr(name, '.'); dot && dot < end; dot = strchr(dot + 1, '.'))
		if (dot > name && is_only_suffixes(dot))
			end = dot;
	return text_format("%.*s", (int)(end - name), name);
}

char *matching_name_of(const struct profile *profile, uint32_t function)
{
	const char *name = profile_function_name(profile, function);

	return profile_function_is_native(profile, function) ? matching_plain_name(name) :
							       text_copy(name);
}

/* A Java package is no file, and its functions' names say which it is. */
static bool is_source_file(const struct binary_record *binary)
{
	return binary->language != LANGUAGE_NATIVE && binary->language != LANGUAGE_JAVA;
}

void matching_find_common_files(const struct profile *profile, struct intern_pool *common)
{
	AUTO_MAP64 struct map64 first_of_name = { 0 };

	for (uint32_t id = 0; id < profile_binary_count(profile); id++) {
		const struct binary_record *binary = profile_binary(profile, id);

		if (is_source_file(binary) &&
		    map64_intern(&first_of_name, profile_text_id(profile, binary->name), id) != id)
			intern_text(common, profile_binary_name(profile, id));
	}
}

char *matching_binary_name(const struct profile *profile, uint32_t binary,
			   const struct intern_pool *common)
{
	const struct binary_record *record = profile_binary(profile, binary);
	const char *name = profile_binary_name(profile, binary);
	const char *folder = file_base_name(profile_string(profile, record->folder));

	if (is_source_file(record) && *folder && intern_find(common, name) != NO_ID)
		return text_format("%s/%s", folder, name);
	return text_copy(name);
}
