#include "import/recorded_kernel.h"

#include <stdio.h>

#include "base/file.h"
#include "import/build_id_cache.h"
#include "import/perf_data/description.h"

#define LARGEST_NOTES 65536

/* "/lib/modules/6.1/snd-pcm.ko.xz" is "[snd_pcm]". */
static char *module_name(const char *path)
{
	const char *file = file_base_name(path);
	char *name = *path == '[' ? text_copy(path) :
				    text_format("[%.*s]", (int)strcspn(file, "."), file);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

void recorded_kernel_map(struct recorded_kernel *kernel, const struct code_mapping *mapping)
{
	char *build_id = mapping->build_id ? text_copy(mapping->build_id) : NULL;

	/* Its range is of no use: older files give it all of the address space. */
	if (text_starts_with(mapping->path, PERF_DATA_KERNEL)) {
		free(kernel->anchor);
		free(kernel->build_id);
		kernel->anchor = text_copy(mapping->path + strlen(PERF_DATA_KERNEL));
		kernel->anchor_address = mapping->file_offset;
		kernel->build_id = build_id;
		return;
	}
	bool is_module = *mapping->path == '/' || *mapping->path == '[';
	AUTO_FREE char *name = is_module ? module_name(mapping->path) : text_copy(mapping->path);
	struct binary *place = binary_anonymous(name);

	place->label = kernel->parts.count;
	vector_push(&kernel->parts,
		    (struct kernel_part){ place, mapping->start, build_id, is_module });
	address_space_map(&kernel->space, mapping, place);
}

/* Whether a file of ELF notes, as /sys has them, holds this build id. */
static bool notes_hold(const char *path, const char *build_id)
{
	AUTO_CLOSE int fd = file_open_regular(path);
	size_t size = 0;
	AUTO_FREE char *notes = fd < 0 ? NULL : file_read_all(fd, LARGEST_NOTES, &size);

	for (struct bytes rest = { (const uint8_t *)notes, size }; rest.size;) {
		uint64_t name_size = bytes_u32(&rest), id_size = bytes_u32(&rest);
		uint32_t type = bytes_u32(&rest);
		struct bytes name = bytes_take(&rest, roundup(name_size, 4), 1);
		struct bytes id = bytes_take(&rest, roundup(id_size, 4), 1);

		id.size = MIN(id.size, id_size);
		if (type == NT_GNU_BUILD_ID && !strcmp(bytes_text(&name), "GNU"))
			return build_id_is_recorded_one(perf_data_build_id_text(id).text, build_id);
	}
	return false;
}

/* The table of functions leaves such markers as _text out. */
static uint64_t find_symbol(const char *path, const char *name)
{
	FILE *list = fopen(path, "re");
	char line[1024], symbol[64];
	uint64_t address = 0;

	while (list && fgets(line, sizeof(line), list)) {
		char *rest;
		uint64_t value = strtoull(line, &rest, 16);

		if (sscanf(rest, "%*s %63s", symbol) == 1 && !strcmp(symbol, name)) {
			address = value;
			break;
		}
	}
	if (list)
		fclose(list);
	return address;
}

static bool load_from(struct recorded_kernel *kernel, const char *path)
{
	AUTO_CLOSE int regular = file_open_regular(path);
	uint64_t anchor = regular < 0 ? 0 : find_symbol(path, kernel->anchor);

	if (!anchor)
		return false;
	kernel->shift = anchor - kernel->anchor_address;
	kernel_symbols_load(&kernel->symbols, path);
	return true;
}

static const char *load(struct recorded_kernel *kernel)
{
	if (!kernel->anchor_address)
		return "its address was not recorded, as for a user from whom it is hidden";
	if (!kernel->build_id)
		return "its build id was not recorded; record with --buildid-mmap";
	AUTO_FREE char *notes = text_format("%s/sys/kernel/notes", kernel->root);
	AUTO_FREE char *running = text_format("%s/proc/kallsyms", kernel->root);
	AUTO_FREE char *cached = build_id_cache_path(kernel->build_id, "kallsyms");
	bool is_same = notes_hold(notes, kernel->build_id);

	kernel->is_running = is_same && load_from(kernel, running);
	if (kernel->is_running || load_from(kernel, cached))
		return NULL;
	return is_same ? "its addresses are hidden from this user; try sudo" :
			 "the build id here is not the recorded one, and ~/.debug has no copy";
}

/* A line of /proc/modules starts with the name, and its only hexadecimal number is the address. */
static uint64_t find_loaded_module(const char *root, const struct kernel_part *part)
{
	const char *name = part->place->path + 1;
	int length = (int)strcspn(name, "]/");
	AUTO_FREE char *notes =
		text_format("%s/sys/module/%.*s/notes/.note.gnu.build-id", root, length, name);

	if (!part->build_id || !notes_hold(notes, part->build_id))
		return 0;
	AUTO_FREE char *modules = file_read_text("%s/proc/modules", root);

	for (char *rest = modules, *line; (line = strsep(&rest, "\n"));)
		if (!strncmp(line, name, length) && line[length] == ' ' && strstr(line, " 0x"))
			return strtoull(strstr(line, " 0x"), NULL, 16);
	return 0;
}

static struct kernel_name name_in(const struct recorded_kernel *kernel, const char *module,
				  uint64_t address, uint64_t shift)
{
	const struct symbol *symbol = symbol_table_find(&kernel->symbols.table, address + shift);

	if (!symbol || strcmp(intern_get(&kernel->symbols.modules, symbol->module), module) != 0)
		return (struct kernel_name){ .module = module };
	return (struct kernel_name){ symbol->name, symbol->start - shift, module };
}

struct kernel_name recorded_kernel_name(struct recorded_kernel *kernel, uint64_t address)
{
	const struct binary *place = address_space_resolve(&kernel->space, &address);
	struct kernel_part *part = place ? &kernel->parts.items[place->label] : NULL;

	if (part && !part->is_module)
		return (struct kernel_name){ place->path, part->start,
					     text_starts_with(place->path, "bpf_") ?
						     "[bpf]" :
						     KERNEL_BINARY };
	if (!kernel->loaded)
		kernel->why_nameless = load(kernel);
	kernel->loaded = true;
	if (!part)
		return name_in(kernel, KERNEL_BINARY, address, kernel->shift);
	if (!part->looked_for && kernel->is_running)
		part->start_now = find_loaded_module(kernel->root, part);
	part->looked_for = true;
	if (part->start_now)
		return name_in(kernel, place->path, address, part->start_now - part->start);
	kernel->has_nameless_modules = true;
	return (struct kernel_name){ .module = place->path };
}

void recorded_kernel_explain(const struct recorded_kernel *kernel, text_list *warnings)
{
	if (kernel->why_nameless)
		vector_push(warnings,
			    text_format("no names in the kernel: %s", kernel->why_nameless));
	else if (kernel->has_nameless_modules)
		vector_push(warnings, text_copy("no names in some kernel modules: none with a "
						"recorded build id is loaded here"));
}

void recorded_kernel_free(struct recorded_kernel *kernel)
{
	address_space_clear(&kernel->space);
	vector_for_each(part, &kernel->parts) {
		binary_free(part->place);
		free(part->build_id);
	}
	vector_free(&kernel->parts);
	kernel_symbols_free(&kernel->symbols);
	free(kernel->anchor);
	free(kernel->build_id);
}
