/* The Gecko profile format, which profiler.firefox.com reads. Times count from the run's start. */
#include "report/export/gecko.h"
#include "base/tree_index.h"

#include "base/clock.h"
#include "profile/frames.h"
#include "report/export/ticks.h"

/* The reader looks for a process's counters at a thread of this name. */
#define TRACKS_THREAD "GeckoMain"

struct gecko_frame {
	uint32_t function, line;
};

struct gecko_stack {
	uint32_t parent, frame;
};

/* Each thread has tables of its own. Its stacks count from 1 here, and from 0 in the file. */
struct thread_tables {
	const struct profile *profile;
	struct intern_pool strings;
	VECTOR(struct gecko_frame) frames;
	VECTOR(struct gecko_stack) stacks;
	struct map64 frame_ids, stack_ids;
	struct tree_index children;
	id_vector path;
};

void gecko_open_table(yajl_gen json, const char *name, const char *const *columns)
{
	json_open_object(json, name);
	json_open_object(json, "schema");
	for (int i = 0; columns[i]; i++)
		json_integer_member(json, columns[i], i);
	yajl_gen_map_close(json);
	json_open_array(json, "data");
}

void gecko_close_table(yajl_gen json)
{
	yajl_gen_array_close(json);
	yajl_gen_map_close(json);
}

static uint32_t add_call(struct thread_tables *tables, uint32_t parent, struct inline_frame call)
{
	uint32_t frame = map64_intern(&tables->frame_ids, map64_pair(call.function, call.line),
				      tables->frames.count);
	uint32_t stack = tree_index_child(&tables->children, parent, frame);

	if (frame == tables->frames.count)
		vector_push(&tables->frames, (struct gecko_frame){ call.function, call.line });
	if (stack > tables->stacks.count)
		vector_push(&tables->stacks, (struct gecko_stack){ parent, frame });
	return stack;
}

static uint32_t add_whole_stack(struct thread_tables *tables, uint32_t stack)
{
	const struct profile *profile = tables->profile;
	struct inline_chain chain;

	for (; stack != EMPTY_STACK && map64_get(&tables->stack_ids, stack) == NO_ID;
	     stack = profile_stack(profile, stack)->parent)
		vector_push(&tables->path, stack);
	uint32_t id = stack == EMPTY_STACK ? 0 : map64_get(&tables->stack_ids, stack);

	while (tables->path.count) {
		stack = tables->path.items[--tables->path.count];
		chain.count = 0;
		if (!frames_is_hidden(profile, *profile_stack(profile, stack)))
			frames_chain(profile, profile_stack(profile, stack)->frame, &chain);
		while (chain.count)
			id = add_call(tables, id, chain.frames[--chain.count]);
		map64_set(&tables->stack_ids, stack, id);
	}
	return id;
}

static uint32_t add_stack(struct thread_tables *tables, uint32_t stack)
{
	struct shown_end end = frames_shown_end(tables->profile, stack);
	const struct stack *last = profile_stack(tables->profile, end.stack);
	struct inline_chain chain;

	if (!end.hidden_calls)
		return add_whole_stack(tables, end.stack);
	uint32_t id = add_whole_stack(tables, last->parent);

	frames_chain(tables->profile, last->frame, &chain);
	while (chain.count > end.hidden_calls)
		id = add_call(tables, id, chain.frames[--chain.count]);
	return id;
}

/* With a thread's CPU time at each sample, the reader draws the gaps between them as idle. */
static void write_samples(yajl_gen json, struct thread_tables *tables, const struct tick *first,
			  const struct tick *end, uint64_t cpu_time)
{
	uint64_t time = 0;

	gecko_open_table(json, "samples",
			 (const char *[]){ "stack", "time", "eventDelay",
					   cpu_time ? "threadCPUDelta" : NULL, NULL });
	for (const struct tick *tick = first; tick != end; tick++) {
		time = MAX(time, tick->time);
		yajl_gen_array_open(json);
		yajl_gen_integer(json, add_stack(tables, tick->stack) - 1);
		json_milliseconds(json, time);
		yajl_gen_null(json);
		if (cpu_time)
			yajl_gen_integer(json, (int64_t)cpu_time);
		yajl_gen_array_close(json);
	}
	gecko_close_table(json);
}

static void write_stacks(yajl_gen json, const struct thread_tables *tables)
{
	gecko_open_table(json, "stackTable", (const char *[]){ "prefix", "frame", NULL });
	vector_for_each(stack, &tables->stacks) {
		yajl_gen_array_open(json);
		if (stack->parent)
			yajl_gen_integer(json, stack->parent - 1);
		else
			yajl_gen_null(json);
		yajl_gen_integer(json, stack->frame);
		yajl_gen_array_close(json);
	}
	gecko_close_table(json);
}

/* Unlike [truncated] and [unsampled]. */
static bool is_code(const struct profile *profile, uint32_t function)
{
	return profile_function_binary(profile, function) != NO_BINARY &&
	       !profile_function_is_unsampled(profile, function);
}

/* "NAME (in BINARY)", where the reader ends the binary at the first closing bracket. */
static uint32_t location_of(struct thread_tables *tables, uint32_t function)
{
	const struct profile *profile = tables->profile;
	const char *variant = profile_function_variant(profile, function);
	AUTO_FREE char *binary =
		text_copy(profile_binary_name(profile, profile_function_binary(profile, function)));
	AUTO_FREE char *location = text_format("%s%s%s", profile_function_name(profile, function),
					       variant ? "@" : "", variant ?: "");

	for (char *bracket = binary; (bracket = strpbrk(bracket, "()"));)
		*bracket = *bracket == '(' ? '[' : ']';
	if (is_code(profile, function))
		text_append(&location, " (in %s)", binary);
	return intern_text(&tables->strings, location);
}

static enum gecko_category category_of(const struct profile *profile, uint32_t function)
{
	uint32_t binary = profile_function_binary(profile, function);

	if (!is_code(profile, function))
		return GECKO_OTHER;
	if (profile_binary_kind(profile, binary) == BINARY_KERNEL)
		return GECKO_KERNEL;
	if (!profile_function_is_native(profile, function))
		return GECKO_LANGUAGE;
	return profile_binary_kind(profile, binary) == BINARY_USER ? GECKO_USER : GECKO_GENERATED;
}

static void write_frames(yajl_gen json, struct thread_tables *tables)
{
	gecko_open_table(json, "frameTable",
			 (const char *[]){ "location", "relevantForJS", "innerWindowID",
					   "implementation", "line", "column", "category",
					   "subcategory", NULL });
	vector_for_each(frame, &tables->frames) {
		yajl_gen_array_open(json);
		yajl_gen_integer(json, location_of(tables, frame->function));
		yajl_gen_bool(json, !profile_function_is_native(tables->profile, frame->function));
		yajl_gen_integer(json, 0);
		yajl_gen_null(json);
		if (frame->line)
			yajl_gen_integer(json, frame->line);
		else
			yajl_gen_null(json);
		yajl_gen_null(json);
		yajl_gen_integer(json, category_of(tables->profile, frame->function));
		yajl_gen_integer(json, 0);
		yajl_gen_array_close(json);
	}
	gecko_close_table(json);
}

struct gecko_thread {
	const char *name, *process;
	uint32_t tid, pid;
	const struct tick *first, *end;
	uint64_t cpu_time; /* of a tick, or 0 */
	bool has_tracks;
	const struct wait_survey *survey;
	const struct wait *first_wait, *end_wait;
};

static void write_markers(yajl_gen json, const struct export_source *source,
			  struct thread_tables *tables, const struct gecko_thread *thread)
{
	gecko_open_table(json, "markers",
			 (const char *[]){ "name", "startTime", "endTime", "phase", "category",
					   "data", NULL });
	if (thread->has_tracks)
		gecko_write_track_markers(json, source, &tables->strings);
	for (const struct wait *wait = thread->first_wait; wait != thread->end_wait; wait++)
		gecko_write_wait_marker(
			json, thread->survey, *wait, &tables->strings,
			add_stack(tables, wait_place(thread->survey, wait->key)->key.stack) - 1);
	gecko_close_table(json);
}

static void write_thread(yajl_gen json, const struct export_source *source,
			 struct gecko_thread thread)
{
	struct thread_tables tables = { source->profile };

	yajl_gen_map_open(json);
	json_text_member(json, "name", thread.name);
	json_text_member(json, "processName", thread.process);
	json_text_member(json, "processType", "default");
	json_integer_member(json, "tid", thread.tid);
	json_integer_member(json, "pid", thread.pid);
	json_integer_member(json, "registerTime", 0);
	json_null_member(json, "unregisterTime");
	write_samples(json, &tables, thread.first, thread.end, thread.cpu_time);
	write_markers(json, source, &tables, &thread);
	write_stacks(json, &tables);
	write_frames(json, &tables);
	json_open_array(json, "stringTable");
	for (uint32_t id = 0; id < intern_count(&tables.strings); id++)
		json_string(json, intern_get(&tables.strings, id));
	yajl_gen_array_close(json);
	yajl_gen_map_close(json);
	intern_free(&tables.strings);
	vector_free(&tables.frames);
	vector_free(&tables.stacks);
	vector_free(&tables.path);
	map64_free(&tables.frame_ids);
	map64_free(&tables.stack_ids);
	tree_index_free(&tables.children);
}

static void write_threads(yajl_gen json, const struct export_source *source,
			  const struct ticks *ticks, const struct gecko_waits *waits)
{
	const struct profile *profile = source->profile;
	bool is_cpu_time = source->selection->is_cpu_time;
	size_t tick = 0, wait = 0;

	json_open_array(json, "threads");
	for (uint32_t id = 0; id < profile_thread_count(profile); id++) {
		const struct thread_record *record = profile_thread(profile, id);
		const struct process_record *process = profile_process(profile, record->process);
		size_t end_tick = vector_partition_point(&ticks->all, it->thread <= id);
		size_t end_wait = vector_partition_point(
			&waits->all, wait_place(&waits->survey, it->key)->thread <= id);
		struct gecko_thread thread = { profile_string(profile, record->name),
					       profile_string(profile, process->name),
					       record->tid,
					       process->pid,
					       .cpu_time = is_cpu_time ? ticks->weight : 0,
					       .survey = &waits->survey };

		if (tick < end_tick) {
			thread.first = &ticks->all.items[tick];
			thread.end = &ticks->all.items[end_tick];
		}
		if (wait < end_wait) {
			thread.first_wait = &waits->all.items[wait];
			thread.end_wait = &waits->all.items[end_wait];
		}
		if (thread.first || thread.first_wait)
			write_thread(json, source, thread);
		tick = end_tick;
		wait = end_wait;
	}
	/* The reader refuses a profile without a thread. */
	if (gecko_has_tracks(source) || !(tick + wait))
		write_thread(json, source,
			     (struct gecko_thread){ TRACKS_THREAD, "Marks and tracks",
						    .has_tracks = true });
	yajl_gen_array_close(json);
}

/* What a sample stands for, unless that is simply one period of CPU time. */
static char *meaning_of_ticks(const struct selection *selection, const struct ticks *ticks)
{
	const struct profile *profile = selection->profile;

	if (!ticks->all.count || (selection->is_cpu_time && !ticks->resampled))
		return NULL;
	const struct measure_record *measure =
		measure_record(profile_measure(profile, selection->measure));

	if (selection->is_time)
		return text_format("a sample stands for %g ms of %s",
				   (double)ticks->weight / NS_PER_MS,
				   profile_string(profile, measure->name));
	if (selection->is_bytes)
		return text_format("a sample stands for %s %s",
				   text_bytes((double)ticks->weight).text,
				   profile_string(profile, measure->name));
	return text_format("a sample stands for %s %s", text_grouped(ticks->weight).text,
			   profile_string(profile, measure->event ?: measure->name));
}

static void write_gecko(const struct export_source *source, FILE *out, text_list *notes)
{
	static const char *const empty_lists[] = { "libs", "pausedRanges", "processes" };
	struct ticks ticks = ticks_make(source);
	AUTO_FREE char *meaning = meaning_of_ticks(source->selection, &ticks);
	struct gecko_waits waits = { 0 };
	yajl_gen json = json_open(out);

	if (meaning)
		vector_push(notes, text_format("this format has no weights, so %s", meaning));
	yajl_gen_map_open(json);
	gecko_write_meta(json, source, ticks.weight, meaning);
	array_for_each(name, empty_lists) {
		json_open_array(json, *name);
		yajl_gen_array_close(json);
	}
	gecko_waits_make(&waits, source, notes);
	write_threads(json, source, &ticks, &waits);
	gecko_waits_free(&waits);
	gecko_write_counters(json, source);
	yajl_gen_map_close(json);
	yajl_gen_free(json);
	fputc('\n', out);
	vector_free(&ticks.all);
}

const struct export_format firefox_format = {
	"firefox",   "for profiler.firefox.com, with time, waits and tracks", ".json", false,
	write_gecko,
};
