#include "symbols/binary.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/names/elf_symbols.h"

#define DEBUG_FOLDER "/usr/lib/debug/.build-id"

/* libdw reads all debug sections at once. Beyond this, line numbers are not worth the memory. */
#define LARGEST_DWARF (128ULL << 20)

enum part {
	PART_SYMBOLS = 1,
	PART_RANGES = 2,
	PART_EH_FRAME = 4,
	PART_DWARF = 8,
	PART_UNITS = 16,
};

static struct binary *new_binary(const char *path)
{
	struct binary *binary = memory_new(struct binary);

	*binary = (struct binary){
		.path = text_copy(path), .fd = -1, .debug_fd = -1, .label = NO_ID
	};
	return binary;
}

struct binary *binary_from_file(const char *path, int fd)
{
	struct binary *binary = new_binary(path);

	binary->fd = fd;
	if (fd >= 0 && !fstat(fd, &binary->status))
		elf_file_open(&binary->file, fd);
	return binary;
}

struct binary *binary_from_image(const char *name, char *image, size_t size)
{
	struct binary *binary = new_binary(name);

	binary->image = image;
	if (image)
		elf_file_open_image(&binary->file, image, size);
	return binary;
}

struct binary *binary_anonymous(const char *name)
{
	struct binary *binary = new_binary(name);

	binary->anonymous = true;
	return binary;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	vector_free(&binary->units);
	dwarf_end(binary->dwarf);
	if (binary->eh_frame)
		dwarf_cfi_end(binary->eh_frame);
	vector_free(&binary->ranges);
	vector_free(&binary->symbols);
	elf_file_close(&binary->debug_file);
	file_close(&binary->debug_fd);
	intern_free(&binary->rules);
	vector_free(&binary->sites);
	map64_free(&binary->site_of_address);
	map64_free(&binary->function_labels);
	elf_file_close(&binary->file);
	file_close(&binary->fd);
	free(binary->image);
	free(binary->path);
	free(binary);
}

static bool has_same_build_id(const struct binary *binary)
{
	struct elf_file now;
	bool same = elf_file_open(&now, binary->fd) && *now.build_id &&
		    !strcmp(now.build_id, binary->file.build_id);

	elf_file_close(&now);
	return same;
}

bool binary_was_changed(struct binary *binary)
{
	struct stat now;

	if (binary->fd < 0)
		return false;
	if (fstat(binary->fd, &now) || now.st_size != binary->status.st_size)
		return true;
	/* It may only have been touched. */
	if (memcmp(&now.st_mtim, &binary->status.st_mtim, sizeof(now.st_mtim)) != 0 &&
	    !has_same_build_id(binary))
		return true;
	binary->status = now;
	return false;
}

uint32_t binary_add_site(struct binary *binary, uint64_t address)
{
	map64_set(&binary->site_of_address, address, binary->sites.count);
	vector_push(&binary->sites, (struct site){ address, NULL, NO_ID });
	return binary->sites.count - 1;
}

/* True once for each part, and only while the file is still the one that was mapped. */
static bool should_load(struct binary *binary, enum part part)
{
	if (binary->loaded & part)
		return false;
	binary->loaded |= part;
	return binary->file.elf && !binary_was_changed(binary);
}

/* The symbols that stripping moved to a debug package, if that is installed. */
static bool add_debug_symbols(struct binary *binary)
{
	const char *id = binary->file.build_id;

	if (strlen(id) < 4)
		return false;
	AUTO_FREE char *path = text_format(DEBUG_FOLDER "/%.2s/%s.debug", id, id + 2);

	binary->debug_fd = file_open_regular(path);
	return binary->debug_fd >= 0 && elf_file_open(&binary->debug_file, binary->debug_fd) &&
	       !strcmp(binary->debug_file.build_id, id) &&
	       elf_symbols_add(&binary->symbols, &binary->debug_file, SHT_SYMTAB);
}

const symbol_table *binary_symbols(struct binary *binary)
{
	if (should_load(binary, PART_SYMBOLS)) {
		if (!elf_symbols_add(&binary->symbols, &binary->file, SHT_SYMTAB) &&
		    !add_debug_symbols(binary))
			elf_symbols_add(&binary->symbols, &binary->file, SHT_DYNSYM);
		symbol_table_finish(&binary->symbols);
	}
	return &binary->symbols;
}

const function_ranges *binary_ranges(struct binary *binary)
{
	if (should_load(binary, PART_RANGES))
		function_ranges_load(&binary->ranges, &binary->file);
	return &binary->ranges;
}

Dwarf_CFI *binary_eh_frame(struct binary *binary)
{
	if (should_load(binary, PART_EH_FRAME))
		binary->eh_frame = dwarf_getcfi_elf(binary->file.elf);
	return binary->eh_frame;
}

static uint64_t dwarf_size(const struct elf_file *file)
{
	struct elf_section section = { 0 };
	GElf_Chdr compression;
	uint64_t size = 0;

	while (elf_file_next_section(file, &section) && size <= LARGEST_DWARF) {
		/* The older way of compressing does not state its size in a header. */
		if (text_starts_with(section.name, ".zdebug_"))
			return UINT64_MAX;
		if (!text_starts_with(section.name, ".debug_"))
			continue;
		bool compressed = section.header.sh_flags & SHF_COMPRESSED &&
				  gelf_getchdr(section.handle, &compression);

		size += MIN(compressed ? compression.ch_size : section.header.sh_size,
			    LARGEST_DWARF + 1);
	}
	return size;
}

Dwarf *binary_dwarf(struct binary *binary)
{
	struct elf_section link;

	/* libdw would open whatever path that link names, even a FIFO. */
	if (should_load(binary, PART_DWARF) && dwarf_size(&binary->file) <= LARGEST_DWARF &&
	    !elf_file_section_named(&binary->file, ".gnu_debugaltlink", &link))
		binary->dwarf = dwarf_begin_elf(binary->file.elf, DWARF_C_READ, NULL);
	return binary->dwarf;
}

const unit_index *binary_units(struct binary *binary)
{
	if (should_load(binary, PART_UNITS) && binary_dwarf(binary))
		source_lines_index(&binary->units, binary->dwarf);
	return &binary->units;
}
