#include "profile/recorder.h"

#include "base/file.h"
#include "profile/history/budget.h"

#define FULL_STRINGS 3000
#define FULL_RECORDS 100000
#define MOST_PENDING_FRAMES 8192
#define CPUS_IN_ROW 8

/* In a live profile. */
#define BYTES_PER_FRAME 36
#define BYTES_PER_TASK 80
#define BYTES_PER_CONTEXT 20

/* Interns the record, and adds it to the batch's vector of the same name if it is new. */
#define DEFINE(recorder, kind, record)                                                     \
	({                                                                                 \
		uint32_t next_ = intern_count(&(recorder)->kind);                          \
		uint32_t id_ = intern_bytes(&(recorder)->kind, &(record), sizeof(record)); \
		if (id_ == next_)                                                          \
			vector_push(&(recorder)->batch.kind, record);                      \
		id_;                                                                       \
	})

/* No two recorders share an epoch, so an id that is cached from one is void in any other. */
static uint32_t new_epoch(void)
{
	static _Atomic uint32_t last;

	return ++last;
}

void recorder_init(struct recorder *recorder)
{
	*recorder = (struct recorder){ .frame_count = 1 };
	recorder->epoch = new_epoch();
	/* These hold the places of the built-in ids. */
	intern_text(&recorder->strings, "");
	intern_text(&recorder->binaries, "");
	intern_text(&recorder->functions, "");
	intern_text(&recorder->inlines, "");
	intern_text(&recorder->objects, "");
	intern_text(&recorder->wakers, "");
}

void recorder_free(struct recorder *recorder)
{
	batch_free(&recorder->batch);
	intern_free(&recorder->strings);
	intern_free(&recorder->binaries);
	intern_free(&recorder->functions);
	intern_free(&recorder->inlines);
	map64_free(&recorder->line_frames);
	map64_free(&recorder->name_rows);
	map64_free(&recorder->inlining_rows);
	map64_free(&recorder->context_rows);
	vector_free(&recorder->plain_contexts);
	array_for_each(contexts, recorder->task_contexts)
		map64_free(contexts);
	map64_free(&recorder->causes);
	map64_free(&recorder->wait_contexts);
	intern_free(&recorder->objects);
	intern_free(&recorder->wakers);
	intern_free(&recorder->measures);
	intern_free(&recorder->series);
	tree_index_free(&recorder->stacks);
	vector_free(&recorder->pending);
	vector_free(&recorder->pending_frames);
}

/* Defines what the walk has not found. */
static uint32_t finish_walk(struct recorder *recorder, struct tree_walk walk)
{
	uint32_t stack = walk.node ? recorder->forgotten_stacks + walk.node : EMPTY_STACK;

	while (walk.next < walk.end)
		stack = recorder_stack(recorder, stack, *walk.next++);
	return stack;
}

static inline uint64_t row_key(struct context_record where)
{
	return map64_pair(where.thread, where.cpu / CPUS_IN_ROW);
}

/* Where in `plain_contexts` its id is, or will be. */
static inline size_t place_of_context(struct recorder *recorder, struct context_record where)
{
	size_t row =
		map64_intern(&recorder->context_rows, row_key(where), recorder->context_rows.count);

	vector_extend(&recorder->plain_contexts, (row + 1) * CPUS_IN_ROW, 0xff);
	return row * CPUS_IN_ROW + where.cpu % CPUS_IN_ROW;
}

static uint32_t define_context(struct recorder *recorder, struct map64 *index, uint64_t key,
			       struct context_record context)
{
	uint32_t id = map64_intern(index, key, recorder->context_count);

	if (id == recorder->context_count) {
		recorder->context_count++;
		vector_push(&recorder->batch.contexts, context);
	}
	return id;
}

static uint32_t context_at(struct recorder *recorder, size_t place, struct context_record context)
{
	struct context_record plain = { context.thread, context.cpu };
	uint32_t id = recorder->plain_contexts.items[place];

	if (id == NO_ID) {
		id = recorder->plain_contexts.items[place] = recorder->context_count++;
		vector_push(&recorder->batch.contexts, plain);
	}
	if (context.task_state != TASK_OUTSIDE) {
		plain.task_state = context.task_state;
		plain.task = context.task;
		id = define_context(recorder, &recorder->task_contexts[context.task_state],
				    map64_pair(id, context.task), plain);
	}
	if (context.object == NO_OBJECT && context.call == EMPTY_STRING)
		return id;
	uint32_t cause = map64_intern(&recorder->causes, map64_pair(context.object, context.call),
				      recorder->causes.count);

	return define_context(recorder, &recorder->wait_contexts, map64_pair(id, cause), context);
}

uint32_t recorder_context(struct recorder *recorder, struct context_record context)
{
	return context_at(recorder, place_of_context(recorder, context), context);
}

/* In several loops, so that the waits for memory overlap. */
static void look_up_pending(struct recorder *recorder)
{
	const struct pending_sample *pending = recorder->pending.items;
	const uint32_t *frames = recorder->pending_frames.items;
	struct tree_walk walks[TREE_WALKS_AT_ONCE];
	size_t count = recorder->pending.count, places[TREE_WALKS_AT_ONCE];

	for (size_t i = 0; i < count; frames += pending[i++].frame_count) {
		walks[i] = (struct tree_walk){ 0, frames, frames + pending[i].frame_count };
		map64_prefetch(&recorder->context_rows, row_key(pending[i].where));
	}
	for (size_t i = 0; i < count; i++) {
		places[i] = place_of_context(recorder, pending[i].where);
		memory_prefetch(&recorder->plain_contexts.items[places[i]]);
	}
	tree_index_walk(&recorder->stacks, walks, count);
	for (size_t i = 0; i < count; i++) {
		struct sample_record *sample = &recorder->batch.samples.items[pending[i].row];

		sample->stack = finish_walk(recorder, walks[i]);
		if (sample->context == NO_ID)
			sample->context = context_at(recorder, places[i], pending[i].where);
	}
	recorder->pending.count = recorder->pending_frames.count = 0;
}

struct batch recorder_take(struct recorder *recorder, uint64_t end_time)
{
	look_up_pending(recorder);
	struct batch batch = recorder->batch;

	batch.end_time = end_time;
	recorder->batch = (struct batch){ 0 };
	map64_free(&recorder->name_rows);
	map64_free(&recorder->inlining_rows);
	return batch;
}

bool recorder_is_full(const struct recorder *recorder)
{
	return recorder->batch.strings.count > FULL_STRINGS ||
	       batch_size(&recorder->batch) > FULL_RECORDS;
}

uint32_t recorder_string(struct recorder *recorder, const char *text)
{
	if (!text)
		return EMPTY_STRING;
	uint32_t next = intern_count(&recorder->strings);
	uint32_t id = intern_bytes(&recorder->strings, text, strnlen(text, LONGEST_STRING));

	if (id == next)
		vector_push(&recorder->batch.strings,
			    text_copy(intern_get(&recorder->strings, id)));
	return id;
}

uint32_t recorder_binary(struct recorder *recorder, const char *path, const char *build_id,
			 enum binary_kind kind)
{
	const char *name = path[0] == '/' ? file_base_name(path) : path;
	int folder_length = (int)(name - path) - (name - path > 1);
	AUTO_FREE char *folder = text_format("%.*s", folder_length, path);
	struct binary_record binary = { .kind = kind };

	binary.name = recorder_string(recorder, name);
	binary.folder = recorder_string(recorder, folder);
	binary.build_id = recorder_string(recorder, build_id);
	return recorder_binary_of(recorder, binary);
}

uint32_t recorder_binary_of(struct recorder *recorder, struct binary_record binary)
{
	return DEFINE(recorder, binaries, binary);
}

uint32_t recorder_function(struct recorder *recorder, uint32_t binary, const char *name,
			   uint64_t start, enum function_naming naming)
{
	struct function_record function = { start, binary, recorder_string(recorder, name),
					    naming };

	return recorder_function_of(recorder, function);
}

uint32_t recorder_function_of(struct recorder *recorder, struct function_record function)
{
	return DEFINE(recorder, functions, function);
}

uint32_t recorder_inline(struct recorder *recorder, struct inline_record call)
{
	return DEFINE(recorder, inlines, call);
}

uint32_t recorder_stack(struct recorder *recorder, uint32_t parent, uint32_t frame)
{
	uint32_t next = tree_index_next(&recorder->stacks);
	uint32_t id = tree_index_child(
		&recorder->stacks,
		parent == EMPTY_STACK ? parent : parent - recorder->forgotten_stacks, frame);

	if (id == next)
		vector_push(&recorder->batch.stacks,
			    (struct stack_record){ parent, frame & ~(AS_DISPATCH | AS_ALLOCATION),
						   !!(frame & AS_DISPATCH),
						   !!(frame & AS_ALLOCATION) });
	return recorder->forgotten_stacks + id;
}

uint32_t recorder_stack_of(struct recorder *recorder, const id_vector *frames)
{
	return finish_walk(recorder,
			   (struct tree_walk){ 0, frames->items, frames->items + frames->count });
}

static inline void add_pending(struct recorder *recorder, struct sample_record sample,
			       struct context_record where, const id_vector *frames)
{
	id_vector *all = &recorder->pending_frames;

	vector_push(&recorder->pending,
		    (struct pending_sample){ recorder->batch.samples.count, frames->count, where });
	vector_push(&recorder->batch.samples, sample);
	vector_append(all, frames->items, frames->count);
	if (recorder->pending.count == TREE_WALKS_AT_ONCE || all->count > MOST_PENDING_FRAMES)
		look_up_pending(recorder);
}

void recorder_sample(struct recorder *recorder, struct sample_record sample,
		     const id_vector *frames)
{
	add_pending(recorder, sample, (struct context_record){ 0 }, frames);
}

void recorder_sample_at(struct recorder *recorder, struct sample_record sample,
			struct context_record where, const id_vector *frames)
{
	sample.context = NO_ID;
	add_pending(recorder, sample, where, frames);
}

/* About what a profile takes for all that is no sample and no stack. */
static size_t names_size(const struct recorder *recorder)
{
	return intern_size(&recorder->strings) + intern_size(&recorder->functions) +
	       intern_size(&recorder->inlines) + (size_t)recorder->frame_count * BYTES_PER_FRAME +
	       ((size_t)recorder->process_count + recorder->thread_count) * BYTES_PER_TASK +
	       (size_t)recorder->context_count * BYTES_PER_CONTEXT;
}

bool recorder_has_too_many_stacks(const struct recorder *recorder, size_t history, bool is_watched)
{
	size_t size = tree_index_size(&recorder->stacks);

	if (!is_watched)
		return size > budget_for_unwatched_stacks(history);
	return size + tree_index_next(&recorder->stacks) * (BYTES_PER_STACK + BYTES_PER_OWN_STACK) >
	       budget_for_own_stacks(history, names_size(recorder), recorder->forgotten_stacks);
}

void recorder_forget_stacks(struct recorder *recorder)
{
	look_up_pending(recorder);
	recorder->forgotten_stacks += tree_index_next(&recorder->stacks) - 1;
	recorder->batch.forgets_stacks = true;
	tree_index_free(&recorder->stacks);
}

uint32_t recorder_object(struct recorder *recorder, enum object_kind kind, const char *name)
{
	struct object_record object = { kind, recorder_string(recorder, name) };

	return DEFINE(recorder, objects, object);
}

uint32_t recorder_waker(struct recorder *recorder, struct waker_record waker)
{
	return DEFINE(recorder, wakers, waker);
}

uint32_t recorder_measure(struct recorder *recorder, struct measure_record measure)
{
	return DEFINE(recorder, measures, measure);
}

uint32_t recorder_series(struct recorder *recorder, const char *sampler,
			 const struct series_description *description)
{
	struct {
		struct series_record series;
		struct label_record labels[SERIES_MAX_LABELS];
	} key = { .series.kind = description->kind };
	size_t count = 0;

	key.series.sampler = recorder_string(recorder, sampler);
	key.series.name = recorder_string(recorder, description->name);
	key.series.unit = recorder_string(recorder, description->unit);
	for (; count < SERIES_MAX_LABELS && description->labels[count].key; count++) {
		key.labels[count].key = recorder_string(recorder, description->labels[count].key);
		key.labels[count].value =
			recorder_string(recorder, description->labels[count].value);
	}
	uint32_t next = intern_count(&recorder->series);
	uint32_t id = intern_bytes(&recorder->series, &key,
				   sizeof(key.series) + count * sizeof(key.labels[0]));

	if (id != next)
		return id;
	vector_push(&recorder->batch.series, key.series);
	for (size_t i = 0; i < count; i++) {
		key.labels[i].series = id;
		vector_push(&recorder->batch.labels, key.labels[i]);
	}
	return id;
}

uint32_t recorder_frame(struct recorder *recorder, struct frame_record frame,
			struct name_record name)
{
	name.frame = recorder->frame_count++;
	vector_push(&recorder->batch.frames, frame);
	recorder_rename(recorder, name, NOT_INLINED);
	return name.frame;
}

uint32_t recorder_line_frame(struct recorder *recorder, uint32_t function, uint32_t line)
{
	uint32_t frame = map64_intern(&recorder->line_frames, map64_pair(function, line),
				      recorder->frame_count);
	struct function_record record;

	if (frame != recorder->frame_count)
		return frame;
	memcpy(&record, intern_get(&recorder->functions, function), sizeof(record));
	return recorder_frame(recorder, (struct frame_record){ 0, record.binary },
			      (struct name_record){ 0, function, record.file, line });
}

uint32_t recorder_unsampled_frame(struct recorder *recorder)
{
	uint32_t binary = recorder_binary(recorder, UNSAMPLED, NULL, BINARY_ANONYMOUS);
	uint32_t function = recorder_function(recorder, binary, UNSAMPLED, 0, FUNCTION_UNSAMPLED);

	return recorder_frame(recorder, (struct frame_record){ 0, binary },
			      (struct name_record){ .function = function });
}

/* A name that has not left yet is replaced where it is, so that the file holds only the last. */
void recorder_rename(struct recorder *recorder, struct name_record name, uint32_t innermost)
{
	struct batch *batch = &recorder->batch;
	uint32_t row = map64_get(&recorder->name_rows, name.frame);

	if (row < batch->names.count && batch->names.items[row].frame == name.frame) {
		batch->names.items[row] = name;
	} else {
		map64_set(&recorder->name_rows, name.frame, batch->names.count);
		vector_push(&batch->names, name);
	}
	row = map64_get(&recorder->inlining_rows, name.frame);
	if (row < batch->inlinings.count && batch->inlinings.items[row].frame == name.frame) {
		batch->inlinings.items[row].innermost = innermost;
	} else if (innermost != NOT_INLINED) {
		map64_set(&recorder->inlining_rows, name.frame, batch->inlinings.count);
		vector_push(&batch->inlinings, (struct inlining_record){ name.frame, innermost });
	}
}

uint32_t recorder_process(struct recorder *recorder, struct process_record process)
{
	if (process.id == NO_ID)
		process.id = recorder->process_count++;
	vector_push(&recorder->batch.processes, process);
	return process.id;
}

uint32_t recorder_thread(struct recorder *recorder, struct thread_record thread)
{
	if (thread.id == NO_ID)
		thread.id = recorder->thread_count++;
	vector_push(&recorder->batch.threads, thread);
	return thread.id;
}

void recorder_fact(struct recorder *recorder, const char *key, const char *value)
{
	uint32_t key_id = recorder_string(recorder, key);

	vector_push(&recorder->batch.facts,
		    (struct fact_record){ key_id, recorder_string(recorder, value) });
}
