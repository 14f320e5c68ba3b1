#include "session/collect/jit_names.h"

#include "base/clock.h"
#include "symbols/names/code_name.h"
#include "symbols/names/jit_file.h"

#define READING_PERIOD (100 * NS_PER_MS)
#define JIT_BINARY "[jit]"

/* An address that samples have hit, and the frame that stands for it now. */
struct jit_site {
	uint64_t address;
	uint32_t frame;
	uint32_t function;     /* NO_ID while it has no name */
	uint32_t entries_seen; /* how many the map had when it was last asked */
};

struct jit_process {
	const struct process *process;
	struct jit_file file;
	struct jit_map map;
	uint64_t next_reading;
	VECTOR(struct jit_site) sites;
	struct map64 site_of_address;
	id_vector nameless; /* sites */
};

static uint64_t key_of(const struct process *process)
{
	return (uintptr_t)process;
}

static struct jit_process *get_process(struct jit_names *names, const struct process *process)
{
	uint32_t index = map64_intern(&names->by_process, key_of(process), names->processes.count);

	if (index == names->processes.count) {
		struct jit_process *jit = memory_new(struct jit_process);

		jit->process = process;
		jit_file_open(&jit->file, process->pid);
		vector_push(&names->processes, jit);
	}
	return names->processes.items[index];
}

/* The function that the map has at the site now, or NO_ID. */
static uint32_t look_up(struct recorder *recorder, const struct jit_map *map, struct jit_site *site)
{
	uint32_t index = jit_map_find(map, site->address);
	bool is_news = index != NO_ID && index >= site->entries_seen;

	site->entries_seen = map->entries.count;
	if (!is_news)
		return site->function;
	const struct jit_entry *entry = &map->entries.items[index];
	uint32_t binary = recorder_binary(recorder, JIT_BINARY, NULL, BINARY_ANONYMOUS);

	return recorder_function(recorder, binary, intern_get(&map->names, entry->name),
				 entry->start, FUNCTION_BY_SYMBOL);
}

static void name_the_nameless(struct recorder *recorder, struct jit_process *jit)
{
	size_t kept = 0;

	vector_for_each(index, &jit->nameless) {
		struct jit_site *site = &jit->sites.items[*index];

		site->function = look_up(recorder, &jit->map, site);
		if (site->function == NO_ID)
			jit->nameless.items[kept++] = *index;
		else
			vector_push(&recorder->batch.names,
				    (struct name_record){ site->frame, site->function });
	}
	jit->nameless.count = kept;
}

static void read_map(struct recorder *recorder, struct jit_process *jit, bool has_ended)
{
	size_t before = jit->map.entries.count;

	jit_file_read(&jit->file, &jit->map);
	if (has_ended)
		jit_map_end_text(&jit->map);
	jit->next_reading = clock_now() + READING_PERIOD;
	if (jit->map.entries.count != before)
		name_the_nameless(recorder, jit);
}

/* Notes which file is there without reading it, since this process may never be sampled. */
void jit_names_notice(struct jit_names *names, const struct process *process)
{
	struct jit_process *jit = names->enabled ? get_process(names, process) : NULL;

	if (jit && jit->file.fd < 0)
		jit_file_find(&jit->file);
}

static uint32_t add_frame(struct recorder *recorder, const struct binary *anonymous,
			  const struct jit_site *site)
{
	uint32_t binary = recorder_binary(recorder, anonymous->path, NULL, BINARY_ANONYMOUS);
	struct name_record name = { .function = site->function };

	if (site->function == NO_ID) {
		AUTO_FREE char *text =
			code_name_text((struct code_name){ CODE_UNKNOWN, site->address }, NULL);

		name.function = recorder_function(recorder, binary, text, site->address,
						  FUNCTION_NOT_FOUND);
	}
	return recorder_frame(recorder, (struct frame_record){ site->address, binary }, name);
}

uint32_t jit_names_frame(struct jit_names *names, const struct process *process,
			 const struct binary *anonymous, uint64_t address)
{
	struct jit_process *jit = get_process(names, process);

	if (clock_now() >= jit->next_reading)
		read_map(names->recorder, jit, false);
	uint32_t index = map64_intern(&jit->site_of_address, address, jit->sites.count);

	if (index == jit->sites.count)
		vector_push(&jit->sites, (struct jit_site){ address, NO_ID, NO_ID });
	struct jit_site *site = &jit->sites.items[index];
	uint32_t function = site->entries_seen == jit->map.entries.count ?
				    site->function :
				    look_up(names->recorder, &jit->map, site);

	/* Code that has taken another's place gets a new frame, so earlier samples keep theirs. */
	if (site->frame == NO_ID || function != site->function) {
		site->function = function;
		site->frame = add_frame(names->recorder, anonymous, site);
		if (function == NO_ID)
			vector_push(&jit->nameless, index);
	}
	return site->frame;
}

void jit_names_catch_up(struct jit_names *names, bool last)
{
	vector_for_each(at, &names->processes) {
		struct jit_process *jit = *at;

		if (names->enabled && jit->nameless.count &&
		    (last || clock_now() >= jit->next_reading))
			read_map(names->recorder, jit, jit->process->ended != TIME_NEVER);
	}
}

static void free_process(struct jit_process *jit)
{
	jit_file_close(&jit->file);
	jit_map_free(&jit->map);
	vector_free(&jit->sites);
	map64_free(&jit->site_of_address);
	vector_free(&jit->nameless);
	free(jit);
}

void jit_names_forget(struct jit_names *names, const struct process *process)
{
	uint32_t index = map64_get(&names->by_process, key_of(process));

	if (index == NO_ID)
		return;
	struct jit_process *jit = names->processes.items[index];
	struct jit_process *moved = names->processes.items[--names->processes.count];

	names->processes.items[index] = moved;
	map64_set(&names->by_process, key_of(moved->process), index);
	map64_remove(&names->by_process, key_of(process));
	if (names->enabled && jit->nameless.count)
		read_map(names->recorder, jit, true);
	free_process(jit);
}

void jit_names_free(struct jit_names *names)
{
	vector_for_each(jit, &names->processes)
		free_process(*jit);
	vector_free(&names->processes);
	map64_free(&names->by_process);
}
