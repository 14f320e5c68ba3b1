/*
 * Names generated code in an imported file. A map says neither whose it is nor when a line held, so
 * it counts only if it was last written on this host during the recording, and only for addresses
 * that it gives one name.
 */
#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "runtimes/perf_map/jit_file.h"
#include "runtimes/perf_map/perf_map.h"

#define MAP_PATH "/tmp/perf-%u.map"
#define MOST_EXPLAINED 3

struct recorded_map {
	uint32_t pid;
	struct jit_map map;
	struct map64 frame_of_address; /* an import has one epoch */
};

/* A map goes by the pid alone, so it outlasts a process and serves the next of that pid. */
struct recorded_maps {
	VECTOR(struct recorded_map) maps;
	struct map64 map_of_pid;
	size_t bytes_read; /* of all maps together */
};

static bool is_from_here(const struct recording_origin *origin)
{
	struct utsname here;

	return origin->host && !uname(&here) && !strcmp(origin->host, here.nodename);
}

/* Anyone can put a file in /tmp, so the checks are made on a handle before it is opened. */
static int open_map(const struct recording_origin *origin, uint32_t pid)
{
	AUTO_FREE char *name = text_format(MAP_PATH, pid);
	AUTO_CLOSE int handle = open(name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (handle < 0 || fstat(handle, &status) || !jit_file_is_trusted(&status, origin->owner) ||
	    clock_nanoseconds(status.st_mtim) < origin->from ||
	    clock_nanoseconds(status.st_mtim) > origin->to)
		return -1;
	AUTO_FREE char *path = text_format("/proc/self/fd/%d", handle);

	return file_open_regular(path);
}

static void read_map(struct recorded_maps *all, const struct recording_origin *origin, uint32_t pid,
		     struct jit_map *map)
{
	AUTO_CLOSE int fd = origin->to && is_from_here(origin) ? open_map(origin, pid) : -1;
	char buffer[32768];
	ssize_t got = 0;

	while (fd >= 0 && !map->is_given_up && (got = read(fd, buffer, sizeof(buffer))) > 0) {
		all->bytes_read += got;
		if (all->bytes_read > MIB(LIMIT_JIT_MAP_MIB))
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

static bool translate(struct runtime_instance *instance, const struct stack_frame *native,
		      id_vector *frames)
{
	struct recorded_maps *all = instance->shared;
	struct runtime_host *host = instance->host;
	uint64_t address = stack_frame_address(native);
	uint32_t pid = instance->process->pid;
	uint32_t index = map64_intern(&all->map_of_pid, pid, all->maps.count);

	if (index == all->maps.count) {
		vector_push(&all->maps, (struct recorded_map){ pid });
		read_map(all, host->origin, pid, &all->maps.items[index].map);
	}
	struct recorded_map *known = &all->maps.items[index];
	uint32_t frame = map64_get(&known->frame_of_address, address);

	if (frame == NO_ID && (frame = new_frame(host->recorder, &known->map, address)) != NO_ID)
		map64_set(&known->frame_of_address, address, frame);
	if (frame != NO_ID)
		vector_push(frames, frame);
	return frame != NO_ID;
}

/* Says which maps have passed a limit. */
static void explain(const void *shared, text_list *warnings)
{
	const struct recorded_maps *all = shared;
	unsigned int count = 0;

	vector_for_each(known, &all->maps) {
		if (!known->map.limits || ++count > MOST_EXPLAINED)
			continue;
		AUTO_FREE char *path = text_format(MAP_PATH, known->pid);

		vector_push(warnings, limit_warning(path, known->map.limits));
	}
	if (count > MOST_EXPLAINED)
		vector_push(warnings, text_format("pitop could not use all of %u more JIT maps",
						  count - MOST_EXPLAINED));
}

static void free_maps(void *shared)
{
	struct recorded_maps *all = shared;

	vector_for_each(known, &all->maps) {
		jit_map_free(&known->map);
		map64_free(&known->frame_of_address);
	}
	vector_free(&all->maps);
	map64_free(&all->map_of_pid);
}

const struct runtime recorded_perf_map_runtime = {
	.is_for_imports = true,
	.frame_kinds = FRAME_GENERATED,
	.shared_size = sizeof(struct recorded_maps),
	.recognises = perf_map_recognises,
	.translate = translate,
	.explain = explain,
	.free_shared = free_maps,
};
