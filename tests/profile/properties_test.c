/* What must hold of any profile, checked on random ones from fixed seeds. */
#include "profile/file/codec.h"
#include "profile/flame/matches.h"
#include "profile/query/calls.h"
#include "profile/query/load.h"
#include "support/errors.h"
#include "support/made_profile.h"

#define SAMPLES 400
#define RUN_LENGTH 1000
#define LETTERS 5
#define DEEPEST 8
#define LONGEST_FRAME 3

/*
 * A frame's letters are its function and those inlined into it, and a digit makes it another
 * address. The first LETTERS have nothing inlined, and the last is dispatch, which tables hide.
 */
static const char *const frames[] = { "a",   "b",  "c",	 "d",	"e",   "a1",  "b1", "ab",
				      "ab1", "ba", "cc", "abc", "aba", "ded", "~x" };

/* Its functions are letters, from the root. With so few, most stacks have recursion. */
struct plain_sample {
	uint64_t time, weight;
	char thread, stack[DEEPEST * LONGEST_FRAME + 1];
};

struct trial {
	struct made_profile made;
	struct plain_sample samples[SAMPLES];
	struct interval interval;
	char thread; /* 0: all */
};

static uint32_t function_of(struct recorder *recorder, char letter)
{
	return recorder_function(recorder, recorder_binary(recorder, "/opt/app", NULL, BINARY_USER),
				 (char[]){ letter, 0 }, letter, FUNCTION_BY_SYMBOL);
}

static void add_frames(struct made_profile *made)
{
	struct recorder *recorder = &made->recorder;

	for (size_t i = 0; i + 1 < ARRAY_SIZE(frames); i++) {
		struct name_record name = { intern_text(&made->frames, frames[i]),
					    function_of(recorder, *frames[i]) };
		uint32_t call = NOT_INLINED;

		recorder_frame(recorder, (struct frame_record){ i, 1 }, name);
		for (const char *inner = frames[i] + 1; *inner >= 'a'; inner++)
			call = recorder_inline(
				recorder,
				(struct inline_record){ call, function_of(recorder, *inner) });
		recorder_rename(recorder, name, call);
	}
}

/* Of the first so many frames. */
static void add_samples(struct trial *trial, unsigned int *random, size_t frame_count)
{
	add_frames(&trial->made);
	array_for_each(sample, trial->samples) {
		AUTO_FREE char *words = NULL;

		*sample = (struct plain_sample){ rand_r(random) % RUN_LENGTH };
		sample->weight = 1 + rand_r(random) % 9;
		sample->thread = (char)('s' + rand_r(random) % 3);
		for (int i = 0, depth = 2 + rand_r(random) % (DEEPEST - 1); i < depth; i++) {
			const char *frame = i ? frames[rand_r(random) % frame_count] :
					    rand_r(random) % 2 ? "?" :
								 "m";

			memcpy(strchr(sample->stack, 0), frame, strcspn(frame, "1~"));
			text_append(&words, "%s%s", i ? " " : "", frame);
		}
		made_profile_sample(&trial->made, sample->time, (char[]){ sample->thread, 0 },
				    words, sample->weight);
	}
	made_profile_flush(&trial->made, RUN_LENGTH);
}

/* The samples whose stack has these calls: at its end, or anywhere. */
static struct amount count(const struct trial *trial, char thread, const char *calls, bool at_end)
{
	struct amount sum = { 0 };

	array_for_each(sample, trial->samples)
		if (interval_contains(trial->interval, sample->time) &&
		    (!thread || sample->thread == thread) &&
		    (at_end ? text_ends_with(sample->stack, calls) :
			      !!strstr(sample->stack, calls)))
			amount_add(&sum, (struct amount){ 1, sample->weight });
	return sum;
}

static struct cell cell_of(const struct table *table, size_t row, const char *column)
{
	return table_cells(table, row)[table_find_column(table, column)];
}

static char letter_of(const struct table *table, size_t row, const char *column)
{
	char first = *cell_of(table, row, column).text;

	return (char)(first == '[' ? '?' : first);
}

static void assert_share(struct cell cell, struct amount part, struct amount whole)
{
	cr_assert_eq(cell.kind == CELL_EMPTY, !whole.weight);
	if (whole.weight)
		cr_assert_float_eq(cell.real, 100.0 * (double)part.weight / (double)whole.weight,
				   1e-9);
}

static void check_neighbours(const struct trial *trial, const struct call_graph *graph,
			     uint32_t function, enum call_direction direction)
{
	AUTO_TABLE struct table table = calls_neighbours(graph, function, direction);
	const char *own = function == TRUNCATED_FUNCTION ?
				  "?" :
				  profile_function_name(&trial->made.profile, function);
	struct amount all_calls = { 0 };
	size_t expected_rows = 0;
	double shares = 0;

	for (const char *other = "m?abcde"; *other; other++) {
		char call[3] = { 0 };

		call[direction == CALLERS] = *own;
		call[direction != CALLERS] = *other;
		expected_rows += count(trial, trial->thread, call, false).samples > 0;
		amount_add(&all_calls, count(trial, trial->thread, call, true));
	}
	cr_assert_eq(table.rows.count, expected_rows);
	for (size_t row = 0; row < table.rows.count; row++) {
		char call[3] = { 0 };

		call[direction == CALLERS] = *own;
		call[direction != CALLERS] = letter_of(&table, row, "function");
		struct amount direct = count(trial, trial->thread, call, true);

		cr_assert_eq(cell_of(&table, row, "samples").integer, (int64_t)direct.samples);
		assert_share(cell_of(&table, row, "calls_pct"), direct, all_calls);
		assert_share(cell_of(&table, row, "total_pct"),
			     count(trial, trial->thread, call, false),
			     count(trial, trial->thread, own, false));
		shares += cell_of(&table, row, "calls_pct").real;
	}
	cr_assert_float_eq(shares, all_calls.weight ? 100 : 0, 1e-6);
}

static void check_tables(struct trial *trial, const struct filter *filter)
{
	AUTO_SELECTION struct selection selection = { 0 };
	struct amount all = count(trial, 0, "", true);
	uint64_t listed = 0;

	selection_make(&selection, &trial->made.profile, trial->made.measure, trial->interval);
	AUTO_CALL_GRAPH struct call_graph graph = call_graph_make(&selection, filter);
	struct load load = load_make(&selection, filter, AXIS_FUNCTION, 0);
	AUTO_TABLE struct table table = load.table;

	for (size_t row = 0; row < table.rows.count; row++) {
		const char name[] = { letter_of(&table, row, "function"), 0 };

		listed += cell_of(&table, row, "samples").integer;
		assert_share(cell_of(&table, row, "load_pct"),
			     count(trial, trial->thread, name, true), all);
		assert_share(cell_of(&table, row, "total_pct"),
			     count(trial, trial->thread, name, false), all);
		check_neighbours(trial, &graph, table.rows.items[row].key, CALLERS);
		check_neighbours(trial, &graph, table.rows.items[row].key, CALLEES);
	}
	cr_assert_eq(listed, count(trial, trial->thread, "", true).samples);
}

/* Runs the check on all threads, and then on one. */
static void run_trials(size_t frame_count, void (*check)(struct trial *, const struct filter *))
{
	for (unsigned int seed = 0; seed < 40; seed++) {
		unsigned int random = seed;
		struct trial trial = { 0 };
		uint64_t picked = 0;
		key_vector threads = { &picked, 1 };

		made_profile_init(&trial.made);
		add_samples(&trial, &random, frame_count);
		trial.interval.from = rand_r(&random) % (RUN_LENGTH / 2);
		trial.interval.to = trial.interval.from + (RUN_LENGTH / 2 >> seed % 7);
		check(&trial, &(struct filter){ 0 });
		trial.thread = trial.samples[0].thread;
		check(&trial, &(struct filter){ .picks[AXIS_THREAD] = &threads });
		made_profile_free(&trial.made);
	}
}

Test(properties, functions_callers_and_callees_equal_a_plain_count_and_their_shares_add_up)
{
	run_trials(LETTERS, check_tables);
}

Test(properties, so_do_those_that_are_inlined_or_lie_behind_dispatch)
{
	run_trials(ARRAY_SIZE(frames), check_tables);
}

static void check_under(struct trial *trial, const struct filter *filter)
{
	AUTO_SELECTION struct selection selection = { 0 };

	selection_make(&selection, &trial->made.profile, trial->made.measure, trial->interval);
	for (const char *letter = "abcde"; *letter; letter++) {
		uint64_t function = function_of(&trial->made.recorder, *letter), weight = 0;
		struct filter under = *filter;

		under.under = &(key_vector){ &function, 1 };
		AUTO_FILTER_MASK struct filter_mask mask =
			filter_mask_make(&trial->made.profile, &under);

		selection_for_each(entry, &selection)
			weight += entry->amount.weight * filter_mask_counts(&mask, entry);
		cr_assert_eq(weight,
			     count(trial, trial->thread, (char[]){ *letter, 0 }, false).weight);
	}
}

Test(properties, a_stack_is_under_each_of_its_functions_even_an_inlined_one)
{
	run_trials(ARRAY_SIZE(frames), check_under);
}

/* What a frame of a flame tree should hold. */
struct plain_frame {
	struct amount total;
	uint64_t self, matching; /* the second has a "c" at the frame or further on */
};

static struct plain_frame plain_frame_of(const struct trial *trial, const struct flame_tree *tree,
					 uint32_t frame)
{
	AUTO_VECTOR id_vector path = { 0 };
	struct plain_frame plain = { 0 };

	flame_path_of(tree, frame, &path);
	array_for_each(sample, trial->samples) {
		size_t length = strlen(sample->stack), shared = 0;
		char stack[sizeof(sample->stack)] = { 0 };

		for (size_t i = 0; i < length; i++)
			stack[i] =
				sample->stack[tree->direction == FLAME_FROM_ROOTS ? i :
										    length - 1 - i];
		while (shared < path.count &&
		       *profile_function_name(tree->profile, path.items[shared]) ==
			       (stack[shared] == '?' ? '[' : stack[shared]))
			shared++;
		if (shared < path.count || !interval_contains(trial->interval, sample->time) ||
		    (trial->thread && sample->thread != trial->thread))
			continue;
		amount_add(&plain.total, (struct amount){ 1, sample->weight });
		if (shared == (tree->direction == FLAME_FROM_ROOTS ? length : 1))
			plain.self += sample->weight;
		/* "[truncated]" has one too. */
		if (strpbrk(stack + MAX(shared, 1) - 1, "c?"))
			plain.matching += sample->weight;
	}
	return plain;
}

/* One tree serves both directions, as on the screen. */
static void check_flames(struct trial *trial, const struct filter *filter)
{
	AUTO_SELECTION struct selection selection = { 0 };
	CLEANUP(flame_tree_free) struct flame_tree tree = { 0 };
	CLEANUP(flame_matches_free) struct flame_matches matches = { 0 };

	for (int turn = 0; turn < 2; turn++) {
		selection_make(&selection, &trial->made.profile, trial->made.measure,
			       trial->interval);
		flame_tree_make(&tree, &selection, filter, (turn + !trial->thread) % 2);
		flame_matches_find(&matches, &tree, "c");
		for (uint32_t frame = FLAME_ROOT; frame < tree.frames.count; frame++) {
			struct plain_frame plain = plain_frame_of(trial, &tree, frame);
			struct amount total = flame_frame(&tree, frame)->total;

			flame_children(&tree, frame);
			if (total.samples != plain.total.samples ||
			    total.weight != plain.total.weight ||
			    flame_self(&tree, frame) != plain.self ||
			    flame_matches_under(&matches, &tree, frame) != plain.matching)
				cr_assert_fail("frame %u is wrong in direction %d", frame,
					       tree.direction);
		}
	}
}

Test(properties, every_frame_of_a_flame_tree_and_its_matches_equal_a_plain_count)
{
	run_trials(ARRAY_SIZE(frames), check_flames);
}

static uint64_t random_number(unsigned int *random, size_t size)
{
	uint64_t number = 0;

	for (size_t i = 0; i < size; i++)
		number = number << 8 | (uint8_t)rand_r(random);
	return number >> rand_r(random) % (8 * size);
}

static void *records_of(const struct section *section, const struct batch *batch)
{
	return *(void *const *)((const char *)batch + section->vector_offset);
}

/* Every byte but the padding at a record's end, so that a member which the schema lacks shows. */
static void fill_section(const struct section *section, struct batch *batch, size_t rows,
			 unsigned int *random)
{
	size_t used = 0;

	for (const struct field *field = section->fields; field->size; field++)
		used = MAX(used, (size_t)field->offset + field->size);
	cr_assert_lt(section->record_size - used, 8, "%s", section->name);
	section_extend(section, batch, rows);
	for (size_t row = 0; row < rows; row++)
		for (size_t at = 0; at < used; at += 4)
			memcpy((char *)records_of(section, batch) + row * section->record_size + at,
			       &(uint32_t){ random_number(random, 4) }, 4);
}

Test(properties, writing_and_reading_changes_nothing_in_any_section)
{
	AUTO_VECTOR byte_vector bytes = { 0 };

	for (unsigned int seed = 0; seed < 100; seed++) {
		unsigned int random = seed;
		AUTO_BATCH struct batch written = { random_number(&random, 8), seed & 1, seed & 2 };
		AUTO_BATCH struct batch read = { 0 };

		for (int i = rand_r(&random) % 5; i > 0; i--)
			vector_push(&written.strings,
				    text_format("%.7s",
						(char *)&(uint64_t){ random_number(&random, 8) }));
		for (int id = FIRST_RECORD_SECTION; id < SECTION_COUNT; id++)
			fill_section(&schema[id], &written, rand_r(&random) % 20, &random);
		codec_encode(&written, &bytes);
		assert_ok(codec_decode(bytes.items, bytes.count, &read));
		cr_assert(read.end_time == written.end_time && read.last == written.last &&
			  read.forgets_stacks == written.forgets_stacks);
		cr_assert_eq(batch_size(&read), batch_size(&written));
		for (size_t i = 0; i < written.strings.count; i++)
			cr_assert_str_eq(read.strings.items[i], written.strings.items[i]);
		for (int id = FIRST_RECORD_SECTION; id < SECTION_COUNT; id++) {
			const struct section *section = &schema[id];
			size_t size = section_count(section, &written) * section->record_size;

			cr_assert(!size || !memcmp(records_of(section, &read),
						   records_of(section, &written), size),
				  "seed %u: %s", seed, section->name);
		}
	}
}
