#include "collect/names/user_names.h"

#include "base/clock.h"
#include "unwind/found_functions.h"

/* Long enough for a warm lookup, so that most frames leave with their final names. */
#define BRIEF_WAIT (2 * NS_PER_MS)
#define LAST_WAIT (100 * NS_PER_MS)
#define STALLED_DOWNLOAD (10 * NS_PER_SECOND)

static enum function_naming naming_of(struct code_name name)
{
	if (name.naming == CODE_UNKNOWN)
		return FUNCTION_NOT_FOUND;
	return name.naming == CODE_RANGE ? FUNCTION_BY_RANGE : FUNCTION_BY_SYMBOL;
}

uint32_t user_names_function(struct recorder *recorder, uint32_t binary, const char *path,
			     struct code_name name)
{
	AUTO_FREE char *text = code_name_text(name, path);
	struct function_record function = { name.start, binary, .naming = naming_of(name) };

	function.name = recorder_string(recorder, text);
	function.file = recorder_string(recorder, name.source);
	return recorder_function_of(recorder, function);
}

static void drop_questions(struct user_names *names)
{
	if (names->renaming)
		names->renaming->users--;
	names->renaming = NULL;
	line_lookup_free(&names->lines);
}

void user_names_check_epoch(struct user_names *names, const struct recorder *recorder)
{
	if (!recorder_renew_epoch(recorder, &names->epoch))
		return;
	drop_questions(names);
	binary_store_forget_labels(names->binaries);
}

/* A symbol without a size names a function only if nothing else can lie within its bounds. */
static struct code_name name_by_instructions(struct binary *binary, struct code_name unknown)
{
	const struct found_function *found = found_function_at(binary, unknown.start);

	if (!found)
		return unknown;
	const struct symbol *symbol = symbol_table_find(binary_symbols(binary), found->start);

	if (found->is_sure && symbol && symbol->start == found->start)
		return (struct code_name){ CODE_SYMBOL, symbol->start, symbol->name };
	return (struct code_name){ CODE_RANGE, found->start };
}

/* Demangling is dear, so a function is looked for first under the address where it starts. */
static uint32_t function_at(struct recorder *recorder, struct binary *binary, uint64_t address)
{
	struct code_name name = code_name_find(binary, address);

	if (name.naming == CODE_UNKNOWN)
		name = name_by_instructions(binary, name);
	bool known_code = name.naming != CODE_UNKNOWN;
	uint32_t function = known_code ? map64_get(&binary->function_labels, name.start) : NO_ID;

	if (function != NO_ID)
		return function;
	function = user_names_function(recorder, binary->label, binary->path, name);
	if (known_code)
		map64_set(&binary->function_labels, name.start, function);
	return function;
}

uint32_t user_names_frame(struct user_names *names, struct recorder *recorder,
			  struct binary *binary, uint64_t address)
{
	bool first = binary->label == NO_ID;
	struct name_record name = { 0 };

	if (first)
		binary->label =
			recorder_binary(recorder, binary->path, binary->file.build_id, BINARY_USER);
	name.function = function_at(recorder, binary, address);
	name.frame =
		recorder_frame(recorder, (struct frame_record){ address, binary->label }, name);
	if (!names->symbols_only && !line_lookup_ask(&names->lines, binary, address, name) && first)
		downloads_ask(names->downloads, binary);
	return name.frame;
}

/* Returns false where the batch is full before the end. */
static bool rename_sites(struct user_names *names, struct recorder *recorder)
{
	struct binary *binary = names->renaming;

	for (; names->next_site < binary->sites.count; names->next_site++) {
		struct site site = binary->sites.items[names->next_site];

		if (recorder_is_full(recorder))
			return false;
		if (site.label == NO_ID)
			continue;
		struct name_record name = { site.label,
					    function_at(recorder, binary, site.address) };

		recorder_rename(recorder, name, NOT_INLINED);
		line_lookup_ask(&names->lines, binary, site.address, name);
	}
	binary->users--;
	names->renaming = NULL;
	return true;
}

static void take_downloads(struct user_names *names, struct recorder *recorder, uint64_t deadline)
{
	while ((!names->renaming || rename_sites(names, recorder)) &&
	       (names->renaming = downloads_take(names->downloads, deadline))) {
		names->renaming->users++;
		names->next_site = 0;
		map64_free(&names->renaming->function_labels);
	}
}

bool user_names_catch_up(struct user_names *names, struct recorder *recorder, bool last)
{
	struct downloads *downloads = names->downloads;
	uint64_t now = clock_now(), deadline = now + (last ? LAST_WAIT : BRIEF_WAIT);

	user_names_check_epoch(names, recorder);
	take_downloads(names, recorder, last && user_names_only_download(names) ? deadline : 0);
	if (last && now > downloads->last_progress + STALLED_DOWNLOAD &&
	    downloads_are_pending(downloads))
		downloads_abandon(downloads);
	return line_lookup_take(&names->lines, recorder, deadline) && !names->renaming &&
	       !downloads_are_pending(downloads);
}

bool user_names_only_download(const struct user_names *names)
{
	return !names->renaming && !names->lines.gathering &&
	       job_thread_is_empty(&names->lines.thread);
}

void user_names_free(struct user_names *names)
{
	drop_questions(names);
	downloads_delete(names->downloads);
}
