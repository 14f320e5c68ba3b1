/* The heap's measures, against sums that are worked out block by block. */
#include "profile/heap/heap.h"

#include "profile/frames.h"
#include "profile/heap/allocators.h"
#include "profile/history/history.h"
#include "profile/query/memory_growth.h"
#include "profile/query/timeline.h"
#include "support/errors.h"
#include "support/made_profile.h"

#define SITES 16

struct known_block {
	uint64_t start, end, bytes, count;
	int site;
};

static struct made_profile made;
static VECTOR(struct known_block) known;
static unsigned short seed[3];

static void set_up(void)
{
	made_profile_init(&made);
	made_profile_start_heap(&made);
}

static void tear_down(void)
{
	made_profile_free(&made);
	vector_free(&known);
}

TestSuite(heap_measures, .init = set_up, .fini = tear_down);

/* Blocks live from a microsecond to minutes, and some for ever. Some frees come a second late. */
static void play(uint64_t slices, int blocks_in_slice)
{
	AUTO_VECTOR id_vector open = { 0 };

	for (uint64_t slice = 0; slice < slices; slice++) {
		uint64_t end = (slice + 1) * TIMELINE_SLICE;

		for (int i = 0; i < blocks_in_slice; i++) {
			struct known_block block = { slice * TIMELINE_SLICE +
						     TIMELINE_SLICE * i / blocks_in_slice };
			uint64_t size = 1 + nrand48(seed) % 5000;

			block.site = (int)(nrand48(seed) % SITES);
			block.count = 1 + nrand48(seed) % 9;
			block.bytes = size * block.count;
			block.end = nrand48(seed) % 50 ?
					    block.start +
						    (1000ULL << nrand48(seed) % (block.site + 12)) :
					    TIME_NEVER;
			AUTO_FREE char *stack = text_format("main f%d malloc", block.site);

			made_profile_block(&made, block.start, stack, size, block.count);
			vector_push(&open, known.count);
			vector_push(&known, block);
		}
		for (size_t i = open.count; i-- > 0;) {
			const struct known_block *block = &known.items[open.items[i]];
			uint64_t delay = block->site == 3 && slice + 1 < slices ? NS_PER_SECOND : 0;

			if (block->end >= end - MIN(delay, end))
				continue;
			made_profile_free_bytes(&made, block->end, open.items[i] + 1, block->bytes);
			open.items[i] = open.items[--open.count];
		}
		made_profile_flush(&made, end);
	}
}

static void select_heap(struct selection *selection, enum heap_measure kind,
			struct interval interval)
{
	selection_make(selection, &made.profile, heap_find_measure(&made.profile, kind), interval);
}

static uint64_t self_of(const struct selection *selection, const char *name)
{
	vector_for_each(sum, &selection->by_function)
		if (!strcmp(profile_function_name(&made.profile, sum->function), name))
			return sum->amount.weight;
	return 0;
}

static void check_interval(enum heap_measure kind, struct interval asked)
{
	AUTO_SELECTION struct selection selection = { 0 };
	uint64_t expected[SITES] = { 0 };

	select_heap(&selection, kind, asked);
	vector_for_each(block, &known)
		if (interval_contains(selection.interval, block->start) &&
		    (kind != HEAP_LIVE || block->end >= selection.interval.to))
			expected[block->site] +=
				kind == HEAP_ALLOCATIONS ? block->count : block->bytes;
	for (int site = 0; site < SITES; site++) {
		AUTO_FREE char *name = text_format("f%d", site);

		cr_assert_eq(self_of(&selection, name), expected[site], "measure %d, %s", kind,
			     name);
	}
}

static void check_intervals(int count)
{
	uint64_t end = profile_end_time(&made.profile);

	for (int i = 0; i < count; i++) {
		uint64_t from = (uint64_t)(erand48(seed) * (double)end);
		struct interval interval = { i ? from : 0,
					     i ? from + 1 + ((end - from - 1) >> i % 12) : end };

		for (int kind = HEAP_ALLOCATED; kind < HEAP_MEASURE_COUNT; kind++)
			check_interval(kind, interval);
	}
}

Test(heap_measures, any_interval_has_what_was_allocated_in_it_and_what_is_left_at_its_end)
{
	play(100, 100);
	check_intervals(100);
}

Test(heap_measures, a_long_run_stays_within_its_history_and_keeps_its_sums)
{
	const size_t budget = 4 << 20;

	profile_limit_history(&made.profile, budget);
	play(400, 400);
	cr_assert_gt(made.profile.coarse_until, 0);
	cr_assert_leq(history_size(&made.profile), budget);
	check_intervals(25);
}

Test(heap_measures, the_timeline_of_live_is_what_was_held)
{
	struct timeline timeline = { 0 };
	double levels[50];

	play(ARRAY_SIZE(levels), 100);
	struct measure *live =
		profile_measure(&made.profile, heap_find_measure(&made.profile, HEAP_LIVE));
	AUTO_FILTER_MASK struct filter_mask mask =
		filter_mask_make(&made.profile, &(struct filter){ 0 });

	while (!timeline_extend(&timeline, live, &mask, 700))
		;
	timeline_columns(&timeline, live, &mask, profile_whole_run(&made.profile),
			 made.profile.end_time, levels, ARRAY_SIZE(levels));
	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		uint64_t held = 0, time = (i + 1) * TIMELINE_SLICE;

		vector_for_each(block, &known)
			held += block->start < time && block->end >= time ? block->bytes : 0;
		cr_assert_eq((uint64_t)levels[i], held, "slice %zu", i);
	}
	timeline_free(&timeline);
}

Test(heap_measures, a_part_of_a_mapping_can_be_freed_and_unknown_blocks_are_ignored)
{
	AUTO_SELECTION struct selection selection = { 0 };
	uint64_t block = made_profile_block(&made, 10, "main arena", 1000, 1);

	made_profile_free_bytes(&made, 20, block, 300);
	made_profile_free_bytes(&made, 25, block + 7, 300);
	made_profile_free_bytes(&made, 30, block, 5000);
	made_profile_flush(&made, 100);
	for (uint64_t end = 15; end < 40; end += 10) {
		select_heap(&selection, HEAP_LIVE, (struct interval){ 0, end });
		cr_assert_eq(selection.all.weight, end == 15 ? 1000 : end == 25 ? 700 : 0);
	}
}

static const char *why_unknown(struct selection *selection, uint64_t from_s, uint64_t to_s)
{
	select_heap(selection, HEAP_LIVE,
		    (struct interval){ from_s * NS_PER_SECOND, to_s * NS_PER_SECOND });
	cr_assert(selection->why_unknown ? selection_is_empty(selection) :
					   self_of(selection, "keep") == 64 * (to_s - from_s));
	return selection->why_unknown ?: "";
}

Test(heap_measures, live_is_unknown_where_frees_were_missed_or_the_sampler_stopped)
{
	AUTO_SELECTION struct selection selection = { 0 };
	struct batch *batch = &made.recorder.batch;

	for (uint64_t second = 0; second < 8; second++)
		made_profile_block(&made, second * NS_PER_SECOND + 1, "main keep", 64, 1);
	vector_push(
		&batch->heap_gaps,
		(struct heap_gap_record){ 3500 * NS_PER_MS, 200 * NS_PER_MS,
					  recorder_string(&made.recorder, "pitop fell behind") });
	vector_push(&batch->measurings,
		    (struct measuring_record){ 8 * NS_PER_SECOND, HEAP_LIVE, false });
	made_profile_flush(&made, 10 * NS_PER_SECOND);
	cr_assert_str_eq(why_unknown(&selection, 0, 3), "");
	cr_assert_str_eq(why_unknown(&selection, 4, 8), "");
	cr_assert(strstr(why_unknown(&selection, 2, 5),
			 "from 3.30 to 3.51 s, since pitop fell behind"));
	cr_assert(strstr(why_unknown(&selection, 4, 9), "stopped at 8.00 s"));
	select_heap(&selection, HEAP_ALLOCATED, profile_whole_run(&made.profile));
	cr_assert_eq(selection.all.weight, 8 * 64);
}

Test(heap_measures, a_lasting_gap_is_named_whole_and_only_a_side_with_data_is_advised)
{
	AUTO_SELECTION struct selection selection = { 0 };

	for (uint64_t second = 3; second <= 6; second++) {
		vector_push(
			&made.recorder.batch.heap_gaps,
			(struct heap_gap_record){ second * NS_PER_SECOND, NS_PER_SECOND,
						  recorder_string(&made.recorder, "it hides") });
		made_profile_flush(&made, second * NS_PER_SECOND);
	}
	cr_assert(strstr(why_unknown(&selection, 0, 4),
			 "from 2.00 to 6.01 s, since it hides. Choose an interval before that"));
	made_profile_flush(&made, 9 * NS_PER_SECOND);
	cr_assert(strstr(why_unknown(&selection, 0, 4), "before or after that"));
}

Test(heap_measures, the_programs_function_leads_and_not_its_allocator)
{
	AUTO_SELECTION struct selection selection = { 0 };

	made_profile_block(&made, 1, "main grow_by_realloc std::vector<int>::push_back malloc", 100,
			   1);
	made_profile_sample(&made, 1, "app",
			    "main grow_by_realloc std::vector<int>::push_back malloc", 5);
	made.binary = "/usr/bin/python3";
	made_profile_block(&made, 2, "main python|load|a.py|1|2 list_resize malloc", 20, 1);
	made_profile_block(&made, 3, "main Py_Initialize malloc", 3, 1);
	made_profile_flush(&made, 10);
	select_heap(&selection, HEAP_LIVE, profile_whole_run(&made.profile));
	cr_assert_eq(self_of(&selection, "grow_by_realloc"), 100);
	cr_assert_eq(self_of(&selection, "load"), 20);
	cr_assert_eq(self_of(&selection, "Py_Initialize"), 3);
	selection_for_each(entry, &selection) {
		uint32_t frame =
			profile_stack(&made.profile,
				      frames_shown_end(&made.profile, entry->what.stack).stack)
				->frame;

		cr_assert_eq(made.profile.names.items[frame].function, entry->function);
	}
	selection_make(&selection, &made.profile, made.measure, profile_whole_run(&made.profile));
	cr_assert_eq(self_of(&selection, "malloc"), 5, "CPU time in the allocator stays there");
	frame_view_set(&made.profile, (struct frame_view){ .shows_dispatch = true });
	select_heap(&selection, HEAP_LIVE, profile_whole_run(&made.profile));
	cr_assert_eq(self_of(&selection, "malloc"), 123);
}

Test(heap_measures, a_template_is_judged_by_its_name_and_not_by_its_return_type)
{
	static const char *const names[] = {
		"operator new[](unsigned long)",
		"void std::vector<int>::_M_realloc_insert<int const&>(int const&)",
		"decltype (::new int(0)) std::construct_at<int>(int*)",
		"<alloc::string::String as core::clone::Clone>::clone",
		"Perl_safesysmalloc",
		/* The program's. */
		"std::vector<int, std::allocator<int> > app::load<int>(char const*)",
		"(anonymous namespace)::parse(std::string const&)",
		"Pool::operator new(unsigned long)",
	};
	uint32_t binary = recorder_binary(&made.recorder, "/opt/app", NULL, BINARY_USER);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		uint32_t function =
			recorder_function(&made.recorder, binary, names[i], i, FUNCTION_BY_SYMBOL);

		made_profile_flush(&made, 1);
		cr_assert_eq(allocator_role_of(&made.profile, function),
			     i < 5 ? ROLE_ALLOCATOR : ROLE_PROGRAM, "%s", names[i]);
	}
}

Test(heap_measures, blocks_whose_ids_do_not_rise_are_refused)
{
	made_profile_block(&made, 1, "main", 1, 1);
	made.last_block = 0;
	made_profile_block(&made, 2, "main", 1, 1);
	AUTO_BATCH struct batch batch = recorder_take(&made.recorder, 10);
	AUTO_ERROR struct error *error = profile_apply(&made.profile, &batch);

	cr_assert(error && strstr(error->message, "do not rise"));
}

Test(heap_measures, only_a_steady_climb_of_resident_memory_points_to_the_heap)
{
	static const char *const names[] = { "step", "sawtooth", "warmed", "leaker" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		uint32_t series = recorder_series(
			&made.recorder, "mem",
			&(struct series_description){
				"rss", "kB", SERIES_LEVEL, { { "name", names[i] } } });

		for (int64_t tick = 0; tick < 120; tick++) {
			int64_t kb[] = { tick + (tick > 60) * 900000, tick % 5 * 90000,
					 MIN(tick, 40) * 9000 + tick, tick * 256 };

			vector_push(&made.recorder.batch.points,
				    (struct point_record){ tick * 250 * NS_PER_MS, 0, 5000 + kb[i],
							   series });
		}
	}
	made_profile_flush(&made, 30 * NS_PER_SECOND);
	struct memory_growth growth = memory_growth_find(&made.profile, 30 * NS_PER_SECOND);

	cr_assert_str_eq(growth.process, "leaker");
	cr_assert_float_eq(growth.bytes_per_second, 1 << 20, 1 << 14);
}
