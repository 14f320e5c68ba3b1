#include "symbols/debug/debug_file.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <limits.h>
#include <lzma.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "symbols/debug/dwarf_image.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define SHORTEST_BUILD_ID 4
#define LARGEST_PACKED MIB(LIMIT_PACKED_SYMBOLS_MIB)

/* What a file must be. The checksum of the whole file counts only where there is no build id. */
struct identity {
	const char *build_id;
	uint32_t checksum;
	bool is_supplement;
};

void debug_file_close(struct debug_file *file)
{
	elf_file_close(&file->file);
	file_close(&file->fd);
	free(file->image);
	*file = NO_DEBUG_FILE;
}

limit_set debug_file_limits(const struct debug_file *file)
{
	if (!file->file.elf)
		return file->passed_over;
	return file->file.limits ? LIMIT_DEBUG_FILE : LIMIT_NONE;
}

static bool pass_over(struct debug_file *found)
{
	limit_set limits = found->passed_over;

	if (!found->file.elf && found->file.limits)
		limits |= LIMIT_DEBUG_FILE;
	debug_file_close(found);
	found->passed_over = limits;
	return false;
}

bool debug_file_adopt(struct debug_file *found, int fd, const char *build_id)
{
	found->fd = fd;
	return (fd >= 0 && elf_file_open(&found->file, fd) &&
		!strcmp(found->file.build_id, build_id)) ||
	       pass_over(found);
}

static bool has_checksum(struct debug_file *found, off_t size, uint32_t expected)
{
	char buffer[65536];
	uint32_t checksum = 0;
	ssize_t got;

	if ((uint64_t)size > GIB(LIMIT_SUMMED_GIB)) {
		found->passed_over |= LIMIT_SUMMED;
		return false;
	}
	for (off_t at = 0; at < size; at += got) {
		if ((got = pread(found->fd, buffer, sizeof(buffer), at)) <= 0)
			return false;
		checksum = libdeflate_crc32(checksum, buffer, got);
	}
	return checksum == expected;
}

/* The stripped binary has the same build id, and may have the name that its link gives. */
static bool has_contents(const struct debug_file *found)
{
	struct elf_section symbols;

	return elf_file_section_of_type(&found->file, SHT_SYMTAB, &symbols) ||
	       dwarf_image_is_possible(&found->file, found->fd, DWARF_FOR_NAMES);
}

static bool try_file(struct debug_file *found, int fd, uid_t owner, const struct identity *identity)
{
	struct stat status;

	if (!debug_file_adopt(found, fd, identity->build_id))
		return false;
	if (!fstat(fd, &status) &&
	    (!status.st_uid || status.st_uid == owner || status.st_uid == geteuid()) &&
	    (identity->is_supplement || has_contents(found)) &&
	    (*identity->build_id || has_checksum(found, status.st_size, identity->checksum)))
		return true;
	return pass_over(found);
}

static bool try_places(struct debug_file *found, const text_list *places,
		       const struct debug_client *client, const struct identity *identity)
{
	vector_for_each(place, places)
		if (try_file(found, file_open_regular(*place), client->owner, identity) ||
		    (client->root && try_file(found, file_root_open(client->root, *place),
					      client->owner, identity)))
			return true;
	return false;
}

static void add_build_id_place(text_list *places, const char *id)
{
	if (strlen(id) >= SHORTEST_BUILD_ID)
		vector_push(places,
			    text_format(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", id, id + 2));
}

bool debug_file_find(struct debug_file *found, const struct debug_client *client)
{
	struct identity identity = { client->file->build_id };
	const char *link = dwelf_elf_gnu_debuglink(client->file->elf, &identity.checksum);
	const char *path = client->path;
	int folder = (int)(file_base_name(path) - path);
	AUTO_TEXT_LIST text_list places = { 0 };

	add_build_id_place(&places, identity.build_id);
	if (link && *path == '/' && !strchr(link, '/')) {
		if (strcmp(link, file_base_name(path)) != 0)
			vector_push(&places, text_format("%.*s%s", folder, path, link));
		vector_push(&places, text_format("%.*s.debug/%s", folder, path, link));
		vector_push(&places, text_format(DEBUG_FOLDER "%.*s%s", folder, path, link));
	}
	return try_places(found, &places, client, &identity);
}

static Elf_Data *small_section(const struct elf_section *section, size_t most)
{
	Elf_Data *data =
		section->header.sh_size <= most ? elf_rawdata(section->handle, NULL) : NULL;

	return data && data->d_buf ? data : NULL;
}

bool debug_file_unpack_symbols(struct debug_file *found, const struct elf_file *binary)
{
	struct elf_section section;

	if (!elf_file_section_named(binary, ".gnu_debugdata", &section))
		return false;
	if (section.header.sh_size > LARGEST_PACKED)
		found->passed_over = LIMIT_PACKED_SYMBOLS;
	const Elf_Data *packed = small_section(&section, LARGEST_PACKED);
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = LZMA_OK;
	VECTOR(uint8_t) image = { 0 };

	/* xz -9 needs a little more than its dictionary of 64 MB. */
	if (!packed || lzma_stream_decoder(&stream, 2 * LARGEST_PACKED, 0) != LZMA_OK)
		return false;
	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	while (result == LZMA_OK && image.count <= LARGEST_PACKED) {
		vector_reserve(&image, image.count + packed->d_size + 1);
		stream.next_out = image.items + image.count;
		stream.avail_out = MIN(image.capacity, LARGEST_PACKED + 1) - image.count;
		result = lzma_code(&stream, LZMA_FINISH);
		image.count = stream.total_out;
	}
	lzma_end(&stream);
	*found = (struct debug_file){ .fd = -1, .image = (char *)image.items };
	if (image.count > LARGEST_PACKED || result == LZMA_MEMLIMIT_ERROR)
		found->passed_over = LIMIT_PACKED_SYMBOLS;
	else if (result == LZMA_STREAM_END &&
		 elf_file_open_image(&found->file, found->image, image.count))
		return true;
	return pass_over(found);
}

bool debug_file_supplement_link(const struct elf_file *file, struct supplement_link *link)
{
	struct elf_section section;
	const Elf_Data *data = elf_file_section_named(file, ".gnu_debugaltlink", &section) ?
				       small_section(&section, PATH_MAX) :
				       NULL;
	const uint8_t *end = data ? memchr(data->d_buf, '\0', data->d_size) : NULL;

	if (!end)
		return false;
	size_t size = (const uint8_t *)data->d_buf + data->d_size - (end + 1);

	*link = (struct supplement_link){ data->d_buf };
	elf_spell_build_id(link->build_id, end + 1, size);
	return size;
}

bool debug_file_find_supplement(struct debug_file *found, const struct elf_file *file, int fd,
				const struct debug_client *client)
{
	AUTO_FREE char *descriptor = text_format("/proc/self/fd/%d", fd);
	AUTO_TEXT_LIST text_list places = { 0 };
	struct supplement_link link;
	char path[PATH_MAX] = "";

	if (!debug_file_supplement_link(file, &link))
		return false;
	add_build_id_place(&places, link.build_id);
	/* A relative path starts where the file really is, and not at a link in .build-id. */
	if (*link.path == '/' || readlink(descriptor, path, sizeof(path) - 1) > 0)
		vector_push(&places, text_format("%.*s%s", (int)(file_base_name(path) - path), path,
						 link.path));
	return try_places(found, &places, client,
			  &(struct identity){ link.build_id, .is_supplement = true });
}
