#include "symbols/files/memory_image.h"

#include <unistd.h>

#include "base/file.h"
#include "os/memory_map.h"
#include "symbols/files/loaded_sections.h"

/* Code can start within the first page, and a debugger may have changed that. */
#define COMPARED_BYTES 1024

static bool read_memory(const struct memory_image *image, uint64_t address, void *bytes,
			size_t size)
{
	return process_memory_read(&image->memory, address, bytes, size) == size;
}

static bool is_same_file(const struct code_mapping *one, const struct code_mapping *other)
{
	return (uint32_t)one->inode == (uint32_t)other->inode &&
	       (one->inode || !strcmp(one->path, other->path));
}

/*
 * The lowest region of this load of the file. With lld and mold, the code can start in the file's
 * first page, which is then mapped once more below it.
 */
static const struct memory_region *find_head(const struct memory_map *map,
					     const struct memory_region *region)
{
	const struct memory_region *head = NULL;

	for (size_t i = region - map->regions.items + 1; i--;) {
		const struct memory_region *before = &map->regions.items[i];
		bool same = is_same_file(&before->mapping, &region->mapping);

		if (head && (!same || before->mapping.file_offset || before->executable))
			break;
		if (same && !before->mapping.file_offset)
			head = before;
	}
	return head;
}

bool memory_image_find(struct memory_image *image, uint32_t pid, const struct code_mapping *mapping)
{
	AUTO_MEMORY_MAP struct memory_map map;

	memory_map_read(&map, pid);
	const struct memory_region *region = memory_map_find(&map, mapping->start);

	image->is_mapped = region && is_same_file(&region->mapping, mapping) &&
			   region->mapping.start - region->mapping.file_offset ==
				   mapping->start - mapping->file_offset;
	const struct memory_region *head = image->is_mapped ? find_head(&map, region) : NULL;

	if (!head)
		return false;
	image->memory = process_memory_open(map.tid);
	image->start = head->mapping.start;
	return read_memory(image, image->start, image->head, sizeof(image->head)) &&
	       !memcmp(image->head, ELFMAG, SELFMAG);
}

bool memory_image_starts_as(const struct memory_image *image, int fd)
{
	char head[COMPARED_BYTES] = { 0 };

	return pread(fd, head, sizeof(head), 0) > 0 && !memcmp(head, image->head, sizeof(head));
}

static bool read_segments(const struct memory_image *image, struct loaded_file *file)
{
	Elf64_Ehdr header;

	memcpy(&header, image->head, sizeof(header));
	if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phentsize != sizeof(Elf64_Phdr) ||
	    header.e_phoff > sizeof(image->head) ||
	    header.e_phnum > (sizeof(image->head) - header.e_phoff) / sizeof(Elf64_Phdr))
		return false;
	vector_extend(&file->segments, header.e_phnum, 0);
	memcpy(file->segments.items, image->head + header.e_phoff,
	       header.e_phnum * sizeof(Elf64_Phdr));
	vector_for_each(segment, &file->segments) {
		if (segment->p_type == PT_LOAD && !segment->p_offset) {
			file->bias = image->start - segment->p_vaddr;
			return true;
		}
	}
	return false;
}

/* Never the program's data, which is of no use here and may be secret. */
static bool is_wanted(const Elf64_Phdr *segment)
{
	return segment->p_type == PT_DYNAMIC ||
	       (segment->p_type == PT_LOAD &&
		(segment->p_flags & PF_X || !(segment->p_flags & PF_W)));
}

/* In `size`, that of the file. Returns that, or the bytes to copy if segments overlap. */
static uint64_t measure(const struct loaded_file *file, size_t *size)
{
	uint64_t copied = 0;

	*size = sizeof(Elf64_Ehdr);
	vector_for_each(segment, &file->segments) {
		if (!is_wanted(segment))
			continue;
		if (MAX(segment->p_offset, segment->p_filesz) > UINT32_MAX)
			return UINT64_MAX;
		*size = MAX(*size, segment->p_offset + segment->p_filesz);
		copied += segment->p_filesz;
	}
	return MAX(*size, copied);
}

static bool copy_segments(const struct memory_image *image, struct loaded_file *file, size_t size)
{
	vector_extend(&file->bytes, size, 0);
	vector_for_each(segment, &file->segments)
		if (is_wanted(segment) &&
		    !read_memory(image, file->bias + segment->p_vaddr,
				 file->bytes.items + segment->p_offset, segment->p_filesz))
			return false;
	/* It may have been unmapped meanwhile, and another file put there. */
	return !memcmp(file->bytes.items, image->head, MIN(size, sizeof(Elf64_Ehdr)));
}

char *memory_image_rebuild(const struct memory_image *image, size_t limit, size_t *size)
{
	struct loaded_file file = { 0 };
	uint64_t needed = read_segments(image, &file) ? measure(&file, size) : 0;
	bool copied = needed && needed <= limit && copy_segments(image, &file, *size);

	if (copied)
		loaded_sections_add(&file);
	vector_free(&file.segments);
	*size = copied ? file.bytes.count : needed;
	if (copied)
		return file.bytes.items;
	vector_free(&file.bytes);
	return NULL;
}

char *memory_image_copy(const struct memory_image *image, size_t size)
{
	char *bytes = memory_zeroed(size, 1);

	if (read_memory(image, image->start, bytes, size))
		return bytes;
	free(bytes);
	return NULL;
}

void memory_image_close(struct memory_image *image)
{
	process_memory_close(&image->memory);
}
