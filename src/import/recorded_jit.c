#include "import/recorded_jit.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "runtimes/perf_map/jit_file.h"

#define MAP_PATH "/tmp/perf-%u.map"
#define MOST_EXPLAINED 3

static uint64_t nanoseconds(struct statx_timestamp time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/* perf makes a new file as it starts. A copy is born at about its last change, or after it. */
void recorded_jit_date(struct recorded_jit *jit, int fd)
{
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) ||
	    !(status.stx_mask & STATX_BTIME))
		return;
	jit->from = nanoseconds(status.stx_btime);
	jit->to = nanoseconds(status.stx_mtime);
	jit->owner = status.stx_uid;
}

static bool is_from_here(const struct recorded_jit *jit)
{
	struct utsname here;

	return jit->description->host && !uname(&here) &&
	       !strcmp(jit->description->host, here.nodename);
}

/* Anyone can put a file in /tmp, so the checks are made on a handle before it is opened. */
static int open_map(const struct recorded_jit *jit, uint32_t pid)
{
	AUTO_FREE char *name = text_format(MAP_PATH, pid);
	AUTO_CLOSE int handle = open(name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (handle < 0 || fstat(handle, &status) || !jit_file_is_trusted(&status, jit->owner) ||
	    clock_nanoseconds(status.st_mtim) < jit->from ||
	    clock_nanoseconds(status.st_mtim) > jit->to)
		return -1;
	AUTO_FREE char *path = text_format("/proc/self/fd/%d", handle);

	return file_open_regular(path);
}

static void read_map(struct recorded_jit *jit, uint32_t pid, struct jit_map *map)
{
	AUTO_CLOSE int fd = jit->to && is_from_here(jit) ? open_map(jit, pid) : -1;
	char buffer[32768];
	ssize_t got = 0;

	while (fd >= 0 && !map->is_given_up && (got = read(fd, buffer, sizeof(buffer))) > 0) {
		jit->bytes_read += got;
		if (jit->bytes_read > MIB(LIMIT_JIT_MAP_MIB))
			jit_map_give_up(map, LIMIT_JIT_MAPS);
		jit_map_feed(map, buffer, got);
	}
	if (got < 0)
		jit_map_give_up(map, LIMIT_NONE);
	jit_map_end_text(map);
	/* The order of the lines stands for their times. */
	vector_for_each(entry, &map->entries)
		entry->written = 1 + (entry - map->entries.items);
}

static uint32_t new_frame(struct recorder *recorder, const struct jit_map *map, uint64_t address)
{
	uint32_t last = jit_map_find(map, address, TIME_NEVER);

	if (!map->entries.count || last == NO_ID)
		return NO_ID;
	const struct jit_entry *entry = &map->entries.items[last];

	if (map->entries.items[jit_map_find(map, address, 0)].name != entry->name)
		return NO_ID;
	uint32_t binary = recorder_binary(recorder, JIT_BINARY, NULL, BINARY_ANONYMOUS);
	uint32_t function =
		recorder_function(recorder, binary, intern_get(&map->names, entry->name),
				  entry->start, FUNCTION_BY_SYMBOL);

	return recorder_frame(recorder, (struct frame_record){ address, binary },
			      (struct name_record){ .function = function });
}

uint32_t recorded_jit_frame(struct recorded_jit *jit, uint32_t pid, uint64_t address)
{
	uint32_t index = map64_intern(&jit->map_of_pid, pid, jit->maps.count);

	if (index == jit->maps.count) {
		vector_push(&jit->maps, (struct recorded_map){ pid });
		read_map(jit, pid, &jit->maps.items[index].map);
	}
	struct recorded_map *known = &jit->maps.items[index];
	uint32_t frame = map64_get(&known->frame_of_address, address);

	if (frame == NO_ID && (frame = new_frame(jit->recorder, &known->map, address)) != NO_ID)
		map64_set(&known->frame_of_address, address, frame);
	return frame;
}

void recorded_jit_explain(const struct recorded_jit *jit, text_list *warnings)
{
	unsigned int count = 0;

	vector_for_each(known, &jit->maps) {
		if (!known->map.limits || ++count > MOST_EXPLAINED)
			continue;
		AUTO_FREE char *path = text_format(MAP_PATH, known->pid);

		vector_push(warnings, limit_warning(path, known->map.limits));
	}
	if (count > MOST_EXPLAINED)
		vector_push(warnings, text_format("pitop could not use all of %u more JIT maps",
						  count - MOST_EXPLAINED));
}

void recorded_jit_free(struct recorded_jit *jit)
{
	vector_for_each(known, &jit->maps) {
		jit_map_free(&known->map);
		map64_free(&known->frame_of_address);
	}
	vector_free(&jit->maps);
	map64_free(&jit->map_of_pid);
}
