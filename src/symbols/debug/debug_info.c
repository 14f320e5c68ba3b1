#include "symbols/debug/debug_info.h"

#include <dwarf.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/intern.h"
#include "base/sort.h"
#include "base/text.h"
#include "symbols/debug/dwarf_image.h"
#include "symbols/debug/dwarf_names.h"
#include "symbols/debug/inline_index.h"

#define MOST_UNIT_RANGES (8 << 20)

struct unit_range {
	uint64_t start, end;
	Dwarf_Off unit;
};

struct dwarf_source {
	int fd;
	struct stat status; /* when it was found to fit the binary */
	struct dwarf_image image;
};

struct debug_info {
	struct dwarf_source own, supplement;
	struct debug_budget *budget;
	bool tried;

	/* Which unit covers what. libdw's own lookup needs a table that clang leaves out. */
	VECTOR(struct unit_range) units;
	struct map64 index_of_unit;
	VECTOR(struct inline_index) indexes;

	struct dwarf_names names;
	struct intern_pool texts;
	struct map64 path_of_name;	 /* by where libdw keeps a file's name */
	struct map64 function_of_origin; /* by where the entry that describes it lies */
	inlined_functions functions;
};

struct debug_info *debug_info_new(int fd, int supplement, struct debug_budget *budget)
{
	struct debug_info *info = memory_new(struct debug_info);

	*info = (struct debug_info){ { fd }, { supplement }, budget };
	fstat(fd, &info->own.status);
	if (supplement >= 0)
		fstat(supplement, &info->supplement.status);
	return info;
}

static bool is_unchanged(const struct dwarf_source *source)
{
	struct stat now;

	return !fstat(source->fd, &now) && now.st_size == source->status.st_size &&
	       !memcmp(&now.st_mtim, &source->status.st_mtim, sizeof(now.st_mtim));
}

static bool load_source(struct dwarf_source *source, struct debug_budget *budget)
{
	uint64_t left = DEBUG_INFO_MOST_BYTES - MIN(budget->spent, DEBUG_INFO_MOST_BYTES);
	struct elf_file file;

	if (source->fd < 0 || !elf_file_open(&file, source->fd))
		return false;
	if (dwarf_image_size(&file, source->fd, DWARF_FOR_NAMES) > left)
		budget->exceeded = true;
	if (dwarf_image_load(&source->image, &file, source->fd, DWARF_FOR_NAMES, left) &&
	    !is_unchanged(source))
		dwarf_image_free(&source->image);
	budget->spent += source->image.size;
	elf_file_close(&file);
	return source->image.dwarf;
}

static void load(struct debug_info *info)
{
	Dwarf_Addr base, start, end;
	size_t ranges_read = 0;
	Dwarf_Die die;

	info->tried = true;
	if (!load_source(&info->own, info->budget))
		return;
	Dwarf *dwarf = info->own.image.dwarf;

	if (load_source(&info->supplement, info->budget))
		dwarf_setalt(dwarf, info->supplement.image.dwarf);
	/* Asking for a split unit's own entry would make libdw open the file that it names. */
	for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL);) {
		/* A range at 0 or 1 is code that the linker dropped. */
		for (ptrdiff_t at = 0; ranges_read++ < MOST_UNIT_RANGES &&
				       (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
			if (start > 1 && start < end)
				vector_push(
					&info->units,
					(struct unit_range){ start, end, dwarf_dieoffset(&die) });
	}
	vector_sort_by_leading_key(&info->units);
}

/* Drops "." and "folder/..", so that all units spell one header alike. */
static char *tidy_path(char *path)
{
	AUTO_VECTOR VECTOR(const char *) parts = { 0 };
	char *tidy = text_copy(*path == '/' ? "/" : "");

	for (char *rest = path, *part; (part = strsep(&rest, "/"));) {
		if (!strcmp(part, "..") && parts.count && strcmp(*vector_last(&parts), "..") != 0)
			parts.count--;
		else if (*part && strcmp(part, ".") != 0)
			vector_push(&parts, part);
	}
	for (size_t i = 0; i < parts.count; i++)
		text_append(&tidy, "%s%s", i ? "/" : "", parts.items[i]);
	return tidy;
}

static const char *path_of(struct debug_info *info, Dwarf_Die *unit, const char *name)
{
	uint32_t id = name ? map64_get(&info->path_of_name, (uintptr_t)name) : NO_ID;
	Dwarf_Attribute attribute;

	if (!name || id != NO_ID)
		return name ? intern_get(&info->texts, id) : NULL;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	/* libdw has put the folder in front of some names already, even if it is relative. */
	bool whole = *name == '/' || !folder || !*folder ||
		     (text_starts_with(name, folder) && name[strlen(folder)] == '/');
	AUTO_FREE char *joined = text_format("%.*s%s%.*s", PATH_MAX, whole ? "" : folder,
					     whole ? "" : "/", PATH_MAX, name);
	AUTO_FREE char *path = tidy_path(joined);

	id = intern_text(&info->texts, path);
	map64_set(&info->path_of_name, (uintptr_t)name, id);
	return intern_get(&info->texts, id);
}

/* The number counts in the files of the unit that has the attribute, which may be another. */
static const char *file_attribute(struct debug_info *info, Dwarf_Attribute *attribute)
{
	Dwarf_Files *files;
	Dwarf_Word number;
	Dwarf_Die unit;

	if (dwarf_formudata(attribute, &number) ||
	    !dwarf_cu_die(attribute->cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return path_of(info, &unit, dwarf_filesrc(files, number, NULL, NULL));
}

static struct inlined_function describe_function(struct debug_info *info, Dwarf_Die *call)
{
	Dwarf_Die origin = dwarf_names_declaration(*call);
	uint32_t id = map64_intern(&info->function_of_origin, (uintptr_t)origin.addr,
				   info->functions.count);
	struct inlined_function function = { 0 };
	Dwarf_Attribute attribute;

	if (id < info->functions.count)
		return info->functions.items[id];
	AUTO_FREE char *name = dwarf_names_function(&info->names, *call);

	if (name)
		function.name = intern_copy(&info->texts, name);
	if (name && dwarf_names_is_private(*call))
		function.private_to = file_attribute(
			info, dwarf_attr_integrate(call, DW_AT_decl_file, &attribute));
	vector_push(&info->functions, function);
	return function;
}

static struct source_line line_of_call(struct debug_info *info, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	const char *file = file_attribute(info, dwarf_attr(call, DW_AT_call_file, &attribute));
	Dwarf_Word line;

	if (!file || dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) ||
	    !line || line > INT32_MAX)
		return (struct source_line){ 0 };
	return (struct source_line){ file, line };
}

static const struct inline_index *index_of(struct debug_info *info, Dwarf_Die *unit)
{
	uint32_t id =
		map64_intern(&info->index_of_unit, dwarf_dieoffset(unit), info->indexes.count);

	if (id == info->indexes.count) {
		vector_extend(&info->indexes, id + 1, 0);
		inline_index_build(&info->indexes.items[id], unit, DEBUG_INFO_DEEPEST);
	}
	return &info->indexes.items[id];
}

struct source_line debug_info_find(struct debug_info *info, uint64_t address,
				   inlined_functions *inlined)
{
	struct source_line found = { 0 };
	size_t first = inlined->count;
	Dwarf_Die unit, call;
	int number;

	if (!info->tried)
		load(info);
	Dwarf *dwarf = info->own.image.dwarf;
	size_t after = vector_partition_point(&info->units, it->start <= address);

	if (!after || address >= info->units.items[after - 1].end ||
	    !dwarf_offdie(dwarf, info->units.items[after - 1].unit, &unit))
		return found;
	Dwarf_Line *line = dwarf_getsrc_die(&unit, address);

	if (!dwarf_lineno(line, &number) && number > 0 &&
	    (found.file = path_of(info, &unit, dwarf_linesrc(line, NULL, NULL))))
		found.line = number;
	const struct inline_index *index = index_of(info, &unit);

	for (uint32_t id = inline_index_find(index, address);
	     id != NO_ID && dwarf_offdie(dwarf, index->calls.items[id].die, &call);
	     id = index->calls.items[id].parent) {
		struct inlined_function function = describe_function(info, &call);

		function.call = line_of_call(info, &call);
		vector_push(inlined, function);
		/* Without its name, as where a dwz file is missing, the caller gets it all. */
		if (!function.name) {
			inlined->count = first;
			found = function.call;
		}
	}
	return found;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	vector_for_each(index, &info->indexes)
		inline_index_free(index);
	vector_free(&info->indexes);
	map64_free(&info->index_of_unit);
	vector_free(&info->units);
	dwarf_names_free(&info->names);
	intern_free(&info->texts);
	map64_free(&info->path_of_name);
	map64_free(&info->function_of_origin);
	vector_free(&info->functions);
	info->budget->spent -= info->own.image.size + info->supplement.image.size;
	dwarf_image_free(&info->own.image);
	dwarf_image_free(&info->supplement.image);
	free(info);
}
