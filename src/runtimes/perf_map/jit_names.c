#include "runtimes/perf_map/jit_names.h"

#include "base/clock.h"
#include "os/process_memory.h"
#include "runtimes/perf_map/jit_file.h"
#include "symbols/names/code_name.h"

#define READING_PERIOD (100 * NS_PER_MS)

/* An address that samples have hit, and the frame that stands for it now. */
struct jit_site {
	uint64_t address;
	uint32_t frame;
	uint32_t entry, function; /* NO_ID while it has no name */
	uint32_t entries_seen;	  /* the answer holds until the map has more than these */
};

struct jit_process {
	struct process *process;
	struct jit_file file;
	struct jit_map map;
	limit_set told_limits;
	uint64_t last_reading;
	enum jit_runtime advised; /* what it counts as, while it has no map */
	VECTOR(struct jit_site) sites;
	struct map64 site_of_address;
	id_vector nameless; /* sites */
	struct generated_code code;
	struct process_memory memory;
	bool memory_was_tried;
};

static uint64_t key_of(const struct process *process)
{
	return (uintptr_t)process;
}

/* Whether the map says that other code has come to the address since the sample. */
static bool was_replaced(const struct jit_process *jit, uint64_t address)
{
	return jit->code.now < jit->map.written &&
	       jit_map_find(&jit->map, address, jit->code.now) !=
		       jit_map_find(&jit->map, address, TIME_NEVER);
}

static bool read_code(const struct code_reader *reader, uint64_t address, void *bytes, size_t size)
{
	struct jit_process *jit = container_of(reader, struct jit_process, code.reader);
	uint64_t place = address;
	const struct binary *binary = address_space_resolve(&jit->process->space, &place);

	if (!jit->memory_was_tried && jit->process->ended == TIME_NEVER)
		jit->memory = process_memory_open(jit->process->pid);
	jit->memory_was_tried = true;
	return binary && binary->anonymous && !was_replaced(jit, address) &&
	       process_memory_read(&jit->memory, address, bytes, size);
}

static struct jit_process *get_process(struct jit_names *names, const struct process *process)
{
	uint32_t index = map64_intern(&names->by_process, key_of(process), names->processes.count);

	if (index == names->processes.count) {
		struct jit_process *jit = memory_new(struct jit_process);

		/* A look into its address space leaves a hint there for the next. */
		jit->process = (struct process *)process;
		jit->advised = JIT_OTHER;
		jit->code.reader.read = read_code;
		jit->memory = NO_PROCESS_MEMORY;
		jit_file_open(&jit->file, process->pid);
		vector_push(&names->processes, jit);
	}
	return names->processes.items[index];
}

/* Gives the site the function that the map has there at that time. */
static void look_up(struct recorder *recorder, const struct jit_map *map, struct jit_site *site,
		    uint64_t time)
{
	uint32_t index = jit_map_find(map, site->address, time);

	site->entries_seen = time >= map->written ? map->entries.count : NO_ID;
	if (map->is_given_up)
		site->entry = site->function = NO_ID;
	if (index == NO_ID || index == site->entry)
		return;
	const struct jit_entry *entry = &map->entries.items[index];
	uint32_t binary = recorder_binary(recorder, JIT_BINARY, NULL, BINARY_ANONYMOUS);

	site->entry = index;
	site->function = recorder_function(recorder, binary, intern_get(&map->names, entry->name),
					   entry->start, FUNCTION_BY_SYMBOL);
}

static void name_the_nameless(struct recorder *recorder, struct jit_process *jit)
{
	size_t kept = 0;

	vector_for_each(index, &jit->nameless) {
		struct jit_site *site = &jit->sites.items[*index];

		look_up(recorder, &jit->map, site, 0);
		if (site->function == NO_ID)
			jit->nameless.items[kept++] = *index;
		else
			vector_push(&recorder->batch.names,
				    (struct name_record){ site->frame, site->function });
	}
	jit->nameless.count = kept;
}

static void read_map(struct jit_names *names, struct jit_process *jit, bool has_ended)
{
	size_t before = jit->map.entries.count;

	jit->last_reading = clock_now();
	if (jit->map.is_given_up)
		return;
	jit_file_read(&jit->file, &jit->map);
	if (has_ended)
		jit_map_end_text(&jit->map);
	if (jit->map.limits != jit->told_limits)
		tasks_state_limits(names->tasks, jit->file.name,
				   jit->map.limits & ~jit->told_limits);
	jit->told_limits = jit->map.limits;
	if (jit->map.entries.count == before && !jit->map.is_given_up)
		return;
	name_the_nameless(names->recorder, jit);
	jit_advice_withdraw(&names->advice, names->recorder, jit->advised);
	jit->advised = JIT_OTHER;
}

/* Notes which file is there without reading it, since this process may never be sampled. */
void jit_names_notice(struct jit_names *names, const struct process *process)
{
	struct jit_process *jit = names->enabled ? get_process(names, process) : NULL;

	if (jit && jit->file.fd < 0)
		jit_file_find(&jit->file);
}

/* Samples come in batches, so this is one reading for each. */
static void read_up_to_sample(struct jit_names *names, struct jit_process *jit)
{
	if (names->now >= jit->last_reading)
		read_map(names, jit, false);
}

struct generated_code *jit_names_code(struct jit_names *names, const struct process *process)
{
	uint32_t index = map64_get(&names->by_process, key_of(process));

	if (index == NO_ID)
		return NULL;
	struct jit_process *jit = names->processes.items[index];

	if (names->enabled && jit->sites.count)
		read_up_to_sample(names, jit);
	jit->code.now = names->now;
	return &jit->code;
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

	read_up_to_sample(names, jit);
	if (!jit->sites.count && !jit->map.entries.count && !jit->map.is_given_up)
		jit->advised = jit_advice_add(&names->advice, names->recorder, process);
	uint32_t index = map64_intern(&jit->site_of_address, address, jit->sites.count);

	if (index == jit->sites.count)
		vector_push(&jit->sites, (struct jit_site){ address, NO_ID, NO_ID, NO_ID });
	struct jit_site *site = &jit->sites.items[index];
	uint32_t before = site->function;

	if (site->entries_seen != jit->map.entries.count)
		look_up(names->recorder, &jit->map, site, names->now);
	/* Code that has taken another's place gets a new frame, so earlier samples keep theirs. */
	if (site->frame == NO_ID || site->function != before) {
		site->frame = add_frame(names->recorder, anonymous, site);
		if (site->function == NO_ID)
			vector_push(&jit->nameless, index);
	}
	return site->frame;
}

void jit_names_catch_up(struct jit_names *names, bool last)
{
	vector_for_each(at, &names->processes) {
		struct jit_process *jit = *at;

		if (names->enabled && jit->nameless.count &&
		    (last || clock_now() >= jit->last_reading + READING_PERIOD))
			read_map(names, jit, jit->process->ended != TIME_NEVER);
	}
}

static void free_sites(struct jit_process *jit)
{
	vector_free(&jit->sites);
	map64_free(&jit->site_of_address);
	vector_free(&jit->nameless);
}

void jit_names_forget_ids(struct jit_names *names)
{
	vector_for_each(jit, &names->processes)
		free_sites(*jit);
}

static void free_process(struct jit_process *jit)
{
	jit_file_close(&jit->file);
	jit_map_free(&jit->map);
	generated_code_free(&jit->code);
	process_memory_close(&jit->memory);
	free_sites(jit);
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
		read_map(names, jit, true);
	free_process(jit);
}

void jit_names_free(struct jit_names *names)
{
	vector_for_each(jit, &names->processes)
		free_process(*jit);
	vector_free(&names->processes);
	map64_free(&names->by_process);
	text_list_free(&names->advice.news);
}
