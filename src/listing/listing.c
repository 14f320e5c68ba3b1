#include "listing/listing.h"

#include "base/sort.h"
#include "symbols/names/code_name.h"

#define MOST_CODE_MIB 1 /* of all parts together */

/* The screen waits while this is read. Beyond it, only the sampled instructions get a line. */
#define MOST_DWARF_MIB 96

#define UNKNOWN_INSTRUCTION "(not decoded)"

/* A stretch of one function's machine code. */
struct part {
	uint64_t start, end;
};

static const char *keep_text(struct listing *listing, const char *text)
{
	AUTO_FREE char *safe = text_make_safe(text_copy(text));

	return intern_copy(&listing->texts, safe);
}

uint32_t listing_file(struct listing *listing, const char *path)
{
	const char *kept = keep_text(listing, path);

	for (size_t i = listing->files.count; i-- > 0;)
		if (listing->files.items[i].path == kept)
			return i;
	vector_push(&listing->files, (struct listed_file){ kept });
	return listing->files.count - 1;
}

const struct listed_file *listing_read_file(struct listing *listing, uint32_t index)
{
	struct listed_file *file = &listing->files.items[index];

	if (file->was_read)
		return file;
	AUTO_ERROR struct error *error =
		profile_function_is_native(listing->origin.profile, listing->function) ?
			origin_read_source(&listing->origin, file->path, &file->lines) :
			origin_read_script(&listing->origin, file->path, &file->lines,
					   &file->is_doubtful);

	if (error)
		file->why_not = text_make_safe(error_on_one_line(error));
	file->was_read = true;
	return file;
}

static bool find_part(struct binary *binary, uint64_t address, struct part *part)
{
	const struct symbol *symbol = symbol_table_find(binary_symbols(binary), address);
	const struct function_range *range = function_ranges_find(binary_ranges(binary), address);

	if (symbol && (!symbol->unsized || !range))
		*part = (struct part){ symbol->start, symbol->start + symbol->size };
	else if (range)
		*part = (struct part){ range->start, range->end };
	else
		return false;
	return true;
}

static const char *describe(struct listing *listing, const struct decoded *decoded,
			    struct part part)
{
	struct binary *binary = listing->origin.binary;
	AUTO_FREE char *text = text_copy(*decoded->text ? decoded->text : UNKNOWN_INSTRUCTION);

	if (decoded->branches && decoded->target - part.start >= part.end - part.start) {
		struct code_name name = code_name_find(binary, decoded->target);
		AUTO_FREE char *callee = code_name_text(name, binary->path);

		if (name.naming != CODE_UNKNOWN)
			text_append(&text, " <%s>", callee);
	}
	return keep_text(listing, text);
}

/* Returns whether the instruction is the function's: an inlined one has only some of a part's. */
static bool find_source(struct listing *listing, const place_sums *places,
			struct listed_instruction *instruction)
{
	const struct profile *profile = listing->origin.profile;
	const char *name = profile_function_name(profile, listing->function);
	bool is_inlined = profile_function_is_inlined(profile, listing->function);
	struct debug_info *info = binary_debug_info(listing->origin.binary, &listing->budget);
	AUTO_VECTOR inlined_functions chain = { 0 };
	struct source_line line = { 0 };
	size_t depth = 0;

	if (info)
		line = debug_info_find(info, instruction->address, &chain);
	while (depth < chain.count && !(is_inlined && !strcmp(chain.items[depth].name, name)))
		line = chain.items[depth++].call;
	bool belongs = !is_inlined || depth < chain.count;
	size_t at = vector_partition_point(places, it->address < instruction->address);

	/* What the recording says of an address holds, with or without the debug file at hand. */
	if (at < places->count &&
	    places->items[at].address - instruction->address < instruction->size) {
		line = (struct source_line){ profile_string(profile, places->items[at].file),
					     places->items[at].line };
		belongs = true;
	}
	if (belongs && line.line) {
		instruction->file = listing_file(listing, line.file);
		instruction->line = line.line;
	}
	if (belongs && depth)
		instruction->inlined = keep_text(listing, chain.items[0].name);
	return belongs;
}

static void list_part(struct listing *listing, struct part part, const place_sums *places)
{
	struct binary *binary = listing->origin.binary;
	size_t size = part.end - part.start;
	AUTO_FREE uint8_t *bytes = memory_new_array(uint8_t, size + 1);

	if (binary_read_code(binary, part.start, bytes, size) != size || binary_was_changed(binary))
		return;
	for (uint64_t at = part.start; at < part.end;) {
		struct decoded decoded = disassembler_decode(
			listing->disassembler, bytes + (at - part.start), part.end - at, at);
		/* After an instruction of unknown size, the next could start anywhere. */
		struct listed_instruction instruction = { at, decoded.size ?: part.end - at };

		if (find_source(listing, places, &instruction)) {
			instruction.text = decoded.size ? describe(listing, &decoded, part) :
							  "(not decoded, from here to the end)";
			vector_push(&listing->instructions, instruction);
		}
		at += instruction.size;
	}
}

static void cover_address(struct listing *listing, uint64_t address, const place_sums *places)
{
	struct part part;

	if (!find_part(listing->origin.binary, address, &part) ||
	    map64_get(&listing->listed_parts, part.start) != NO_ID)
		return;
	if (part.end - part.start > MIB(MOST_CODE_MIB) - listing->code_size) {
		listing->left_out_code = true;
		return;
	}
	listing->code_size += part.end - part.start;
	map64_set(&listing->listed_parts, part.start, true);
	list_part(listing, part, places);
}

void listing_cover(struct listing *listing, const place_sums *places)
{
	const struct function_record *function =
		profile_function(listing->origin.profile, listing->function);
	size_t before = listing->instructions.count;

	if (!listing->disassembler)
		return;
	if (function->naming != FUNCTION_INLINED)
		cover_address(listing, function->start, places);
	vector_for_each(place, places)
		cover_address(listing, place->address, places);
	if (listing->instructions.count > before)
		vector_sort_by_leading_key(&listing->instructions);
	free(listing->why_not);
	if (listing->instructions.count)
		listing->why_not = NULL;
	else if (listing->left_out_code)
		listing->why_not = text_format("this code is over %d MiB", MOST_CODE_MIB);
	else
		listing->why_not =
			text_copy("the binary does not show where this code starts and ends");
}

void listing_explain_limits(const struct listing *listing, text_list *notes)
{
	if (!listing->instructions.count)
		return;
	if (listing->left_out_code)
		vector_push(notes,
			    text_format("Some instructions are left out: the code that holds "
					"them is over %d MiB.",
					MOST_CODE_MIB));
	limit_set limits = debug_info_limits(listing->origin.binary->debug_info);

	if (limits & LIMIT_RANGES)
		vector_push(notes, text_format("Some instructions lack lines: the binary's DWARF "
					       "has over %d million address ranges.",
					       LIMIT_RANGES_MILLIONS));
	if (limits & LIMIT_DWARF)
		vector_push(notes, text_format("Only sampled instructions have lines: the binary's "
					       "DWARF takes over %d MiB.",
					       MOST_DWARF_MIB));
}

const struct listed_instruction *listing_instruction_at(const struct listing *listing,
							uint64_t address)
{
	size_t after = vector_partition_point(&listing->instructions, it->address <= address);
	const struct listed_instruction *last =
		after ? &listing->instructions.items[after - 1] : NULL;

	return last && address - last->address < last->size ? last : NULL;
}

void listing_open(struct listing *listing, const struct profile *profile, uint32_t function,
		  uint32_t thread, const char *path_map)
{
	*listing = (struct listing){ .function = function,
				     .budget.spent = DEBUG_INFO_MOST_BYTES - MIB(MOST_DWARF_MIB) };
	if (!profile_function_is_native(profile, function)) {
		origin_open_script(&listing->origin, profile, thread, path_map);
		return;
	}
	origin_open(&listing->origin, profile, profile_function_binary(profile, function),
		    path_map);
	const struct binary *binary = listing->origin.binary;
	AUTO_ERROR struct error *error =
		binary ? disassembler_open(&listing->disassembler, binary->file.header.e_machine) :
			 error_new("%s", listing->origin.why_not);

	if (error)
		listing->why_not = text_make_safe(error_on_one_line(error));
}

void listing_close(struct listing *listing)
{
	vector_for_each(file, &listing->files) {
		text_list_free(&file->lines);
		free(file->why_not);
	}
	vector_free(&listing->files);
	vector_free(&listing->instructions);
	disassembler_close(listing->disassembler);
	origin_close(&listing->origin);
	intern_free(&listing->texts);
	map64_free(&listing->listed_parts);
	free(listing->why_not);
	*listing = (struct listing){ 0 };
}
