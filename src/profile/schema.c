#include "profile/schema.h"

#define RECORD(vector) typeof(*((struct batch *)0)->vector.items)
#define FIELD(vector, member, ...)                                                       \
	{                                                                                \
		offsetof(RECORD(vector), member), sizeof(((RECORD(vector) *)0)->member), \
			__VA_ARGS__                                                      \
	}
#define SECTION(vector, ...)                                                     \
	{                                                                        \
#vector, offsetof(struct batch, vector), sizeof(RECORD(vector)), \
		{                                                                \
			__VA_ARGS__                                              \
		}                                                                \
	}

#define TEXT(vector, member) FIELD(vector, member, .delta = true, .refers = SECTION_STRINGS)
#define TIME(vector) FIELD(vector, time, .delta = true, .limit = LONGEST_RUN)
#define ID(vector, member, section) FIELD(vector, member, .refers = SECTION_##section)
#define NEAR_ID(vector, member, section) \
	FIELD(vector, member, .delta = true, .refers = SECTION_##section)

/* clang-format off */
const struct section schema[SECTION_COUNT] = {
	[SECTION_FACTS] = SECTION(facts, TEXT(facts, key), TEXT(facts, value)),
	[SECTION_BINARIES] = SECTION(binaries,
		TEXT(binaries, name), TEXT(binaries, folder), TEXT(binaries, build_id),
		FIELD(binaries, kind, .limit = BINARY_KIND_COUNT)),
	[SECTION_FUNCTIONS] = SECTION(functions,
		ID(functions, binary, BINARIES), TEXT(functions, name),
		FIELD(functions, start, .delta = true),
		FIELD(functions, naming, .limit = FUNCTION_NAMING_COUNT),
		FIELD(functions, file, .added = true, .refers = SECTION_STRINGS)),
	[SECTION_FRAMES] = SECTION(frames,
		ID(frames, binary, BINARIES), FIELD(frames, address, .delta = true)),
	[SECTION_NAMES] = SECTION(names,
		NEAR_ID(names, frame, FRAMES), ID(names, function, FUNCTIONS), TEXT(names, file),
		FIELD(names, line)),
	[SECTION_STACKS] = SECTION(stacks,
		NEAR_ID(stacks, parent, STACKS), NEAR_ID(stacks, frame, FRAMES)),
	[SECTION_PROCESSES] = SECTION(processes,
		FIELD(processes, id, .own_id = true), FIELD(processes, pid), TEXT(processes, name),
		TEXT(processes, command)),
	[SECTION_THREADS] = SECTION(threads,
		FIELD(threads, id, .own_id = true), ID(threads, process, PROCESSES),
		FIELD(threads, tid), TEXT(threads, name)),
	[SECTION_CONTEXTS] = SECTION(contexts,
		ID(contexts, thread, THREADS), FIELD(contexts, cpu),
		FIELD(contexts, task_state, .limit = TASK_STATE_COUNT), FIELD(contexts, task)),
	[SECTION_MEASURES] = SECTION(measures,
		TEXT(measures, name), TEXT(measures, event), TEXT(measures, sampler),
		TEXT(measures, note), FIELD(measures, is_time, .limit = 2),
		FIELD(measures, is_span, .added = true, .limit = 2)),
	[SECTION_MEASURINGS] = SECTION(measurings,
		TIME(measurings), ID(measurings, measure, MEASURES),
		FIELD(measurings, on, .limit = 2)),
	[SECTION_SAMPLES] = SECTION(samples,
		TIME(samples), ID(samples, measure, MEASURES), ID(samples, context, CONTEXTS),
		NEAR_ID(samples, stack, STACKS), FIELD(samples, weight, .delta = true)),
	[SECTION_LOSSES] = SECTION(losses,
		TIME(losses), ID(losses, measure, MEASURES), FIELD(losses, lost),
		FIELD(losses, throttled)),
	[SECTION_STATES] = SECTION(states,
		TIME(states), TEXT(states, sampler), FIELD(states, state, .limit = STATE_COUNT),
		TEXT(states, detail)),
	[SECTION_SERIES] = SECTION(series,
		TEXT(series, sampler), TEXT(series, name), TEXT(series, unit),
		FIELD(series, kind, .limit = SERIES_KIND_COUNT)),
	[SECTION_LABELS] = SECTION(labels,
		NEAR_ID(labels, series, SERIES), TEXT(labels, key), TEXT(labels, value)),
	[SECTION_POINTS] = SECTION(points,
		TIME(points), NEAR_ID(points, series, SERIES),
		FIELD(points, span, .delta = true, .limit = LONGEST_RUN),
		FIELD(points, value, .delta = true)),
	[SECTION_MARKS] = SECTION(marks, TIME(marks)),
	[SECTION_ORIGINS] = SECTION(origins, FIELD(origins, time_of_day, .limit = INT64_MAX)),
	[SECTION_INLINES] = SECTION(inlines,
		NEAR_ID(inlines, parent, INLINES), ID(inlines, function, FUNCTIONS),
		TEXT(inlines, file), FIELD(inlines, line)),
	[SECTION_INLININGS] = SECTION(inlinings,
		NEAR_ID(inlinings, frame, FRAMES), NEAR_ID(inlinings, innermost, INLINES)),
	[SECTION_OPENINGS] = SECTION(openings,
		TIME(openings), ID(openings, measure, MEASURES), ID(openings, context, CONTEXTS),
		NEAR_ID(openings, stack, STACKS)),
};
/* clang-format on */

/* Any vector of a batch. It is copied in and out, since the vectors' item types differ. */
typedef VECTOR(uint8_t) any_vector;

static any_vector vector_of(const struct section *section, const struct batch *batch)
{
	any_vector vector;

	memcpy(&vector, (const char *)batch + section->vector_offset, sizeof(vector));
	return vector;
}

size_t section_count(const struct section *section, const struct batch *batch)
{
	return vector_of(section, batch).count;
}

void section_extend(const struct section *section, struct batch *batch, size_t count)
{
	any_vector vector = vector_of(section, batch);

	vector.capacity = vector.count + count;
	vector.items = memory_resize(vector.items, vector.capacity, section->record_size);
	memset(vector.items + vector.count * section->record_size, 0, count * section->record_size);
	vector.count += count;
	memcpy((char *)batch + section->vector_offset, &vector, sizeof(vector));
}

static void *place_of(const struct section *section, const struct batch *batch, size_t row,
		      const struct field *field)
{
	return vector_of(section, batch).items + row * section->record_size + field->offset;
}

uint64_t section_get(const struct section *section, const struct batch *batch, size_t row,
		     const struct field *field)
{
	const void *place = place_of(section, batch, row, field);

	return field->size == sizeof(uint32_t) ? *(const uint32_t *)place :
						 *(const uint64_t *)place;
}

bool section_set(const struct section *section, struct batch *batch, size_t row,
		 const struct field *field, uint64_t value)
{
	void *place = place_of(section, batch, row, field);

	if (field->size == sizeof(uint64_t)) {
		*(uint64_t *)place = value;
		return true;
	}
	*(uint32_t *)place = value;
	return value <= UINT32_MAX;
}

void batch_free(struct batch *batch)
{
	text_list_free(&batch->strings);
	for (int id = FIRST_RECORD_SECTION; id < SECTION_COUNT; id++)
		free(vector_of(&schema[id], batch).items);
	*batch = (struct batch){ 0 };
}

size_t batch_size(const struct batch *batch)
{
	size_t size = batch->strings.count;

	for (int id = FIRST_RECORD_SECTION; id < SECTION_COUNT; id++)
		size += section_count(&schema[id], batch);
	return size;
}

struct id_counts id_counts_initial(void)
{
	return (struct id_counts){ { [SECTION_STRINGS] = 1,
				     [SECTION_BINARIES] = 1,
				     [SECTION_FUNCTIONS] = 1,
				     [SECTION_FRAMES] = 1,
				     [SECTION_STACKS] = 1,
				     [SECTION_INLINES] = 1 } };
}

static bool check_record(const struct batch *batch, enum section_id id, size_t row,
			 struct id_counts *counts)
{
	bool defines = true;

	for (const struct field *field = schema[id].fields; field->size; field++) {
		uint64_t value = section_get(&schema[id], batch, row, field);

		if ((field->refers && value >= counts->of[field->refers]) ||
		    (field->refers == SECTION_STACKS && value &&
		     value <= counts->forgotten_stacks) ||
		    (field->limit && value >= field->limit) ||
		    (field->own_id && value > counts->of[id]))
			return false;
		if (field->own_id)
			defines = value == counts->of[id];
	}
	counts->of[id] += defines;
	return counts->of[id] < NO_ID;
}

struct error *schema_check(const struct batch *batch, struct id_counts *counts)
{
	struct id_counts after = *counts;

	if (batch->end_time >= LONGEST_RUN)
		return error_new("its end time is out of range");
	after.of[SECTION_STRINGS] += batch->strings.count;
	for (int id = FIRST_RECORD_SECTION; id < SECTION_COUNT; id++)
		for (size_t row = 0, rows = section_count(&schema[id], batch); row < rows; row++)
			if (!check_record(batch, id, row, &after))
				return error_new("record %zu of its %s has a value out of range",
						 row + 1, schema[id].name);
	if (batch->forgets_stacks)
		after.forgotten_stacks = after.of[SECTION_STACKS] - 1;
	*counts = after;
	return NULL;
}
