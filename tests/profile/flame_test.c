/* The flame tree and its search, against stacks whose sums are known. */
#include <criterion/criterion.h>

#include "profile/flame/matches.h"
#include "profile/query/lookup.h"
#include "support/errors.h"
#include "support/made_profile.h"
#include "support/scratch.h"

static struct made_profile made;
static struct selection selection;
static struct flame_tree tree;
static struct flame_matches matches;

static void set_up(void)
{
	made_profile_init(&made);
	made_profile_sample(&made, 0, "a", "main", 1);
	made_profile_sample(&made, 1, "a", "main parse_all parse malloc", 10);
	made_profile_sample(&made, 2, "a", "main draw malloc", 30);
	made_profile_sample(&made, 3, "b", "main draw", 20);
	made_profile_sample(&made, 4, "b", "main parse_all parse parse", 5);
	made_profile_sample(&made, 5, "b", "? malloc", 2);
	made_profile_flush(&made, 6);
	selection_make(&selection, &made.profile, made.measure, profile_whole_run(&made.profile));
}

static void tear_down(void)
{
	flame_matches_free(&matches);
	flame_tree_free(&tree);
	selection_free(&selection);
	made_profile_free(&made);
}

TestSuite(flame, .init = set_up, .fini = tear_down);

static const char *name_of(uint32_t frame)
{
	uint32_t function = flame_frame(&tree, frame)->function;

	return frame == FLAME_ROOT ? "all" : profile_function_name(&made.profile, function);
}

// NOLINTNEXTLINE(misc-no-recursion): the trees are a few frames deep
static const char *described(uint32_t frame)
{
	struct flame_range children = flame_children(&tree, frame);
	const char *text =
		scratch_text("%s:%d", name_of(frame), (int)flame_frame(&tree, frame)->total.weight);

	for (uint32_t child = children.first; child < children.end; child++)
		text = scratch_text("%s%s%s%s", text, child == children.first ? "(" : " ",
				    described(child), child + 1 == children.end ? ")" : "");
	return text;
}

static const char *path_to(uint32_t frame)
{
	const char *text = name_of(frame);

	while ((frame = flame_frame(&tree, frame)->parent) != FLAME_ROOT)
		text = scratch_text("%s %s", name_of(frame), text);
	return text;
}

Test(flame, sums_from_the_roots_with_the_largest_first)
{
	flame_tree_make(&tree, &selection, &(struct filter){ 0 }, FLAME_FROM_ROOTS);
	cr_assert_str_eq(described(FLAME_ROOT),
			 "all:68(main:66(draw:50(malloc:30) parse_all:15(parse:15(malloc:10 "
			 "parse:5))) [truncated]:2(malloc:2))");
	cr_assert_eq(flame_self(&tree, flame_children(&tree, FLAME_ROOT).first), 1);
}

Test(flame, sums_from_the_leaves)
{
	flame_tree_make(&tree, &selection, &(struct filter){ 0 }, FLAME_FROM_LEAVES);
	cr_assert_str_eq(described(FLAME_ROOT),
			 "all:68(malloc:42(draw:30(main:30) parse:10(parse_all:10(main:10)) "
			 "[truncated]:2) draw:20(main:20) parse:5(parse:5(parse_all:5(main:5))) "
			 "main:1)");
}

Test(flame, keeps_to_the_filter_and_finds_a_path_again)
{
	AUTO_VECTOR key_vector threads = { 0 };
	AUTO_VECTOR id_vector path = { 0 };

	flame_tree_make(&tree, &selection, &(struct filter){ 0 }, FLAME_FROM_ROOTS);
	flame_matches_find(&matches, &tree, "malloc");
	flame_path_of(&tree, flame_matches_best(&matches, &tree, FLAME_ROOT), &path);
	cr_assert_str_eq(path_to(flame_follow(&tree, &path, path.count)), "main draw malloc");
	assert_ok(lookup_threads(&made.profile, "b", &threads));
	flame_tree_make(&tree, &selection, &(struct filter){ .picks[AXIS_THREAD] = &threads },
			FLAME_FROM_ROOTS);
	cr_assert_str_eq(path_to(flame_follow(&tree, &path, path.count)), "main draw");
	cr_assert_eq(flame_frame(&tree, FLAME_ROOT)->total.weight, 27);
}

Test(flame, counts_a_sample_once_however_many_of_its_frames_match)
{
	for (int direction = FLAME_FROM_ROOTS; direction <= FLAME_FROM_LEAVES; direction++) {
		flame_tree_make(&tree, &selection, &(struct filter){ 0 }, direction);
		flame_matches_find(&matches, &tree, "PARSE");
		cr_assert_eq(matches.weight, 15);
		cr_assert_str_eq(name_of(flame_matches_best(&matches, &tree, FLAME_ROOT)), "parse");
		flame_matches_find(&matches, &tree, "a");
		cr_assert_eq(matches.weight, 68);
		flame_matches_find(&matches, &tree, "absent");
		cr_assert_eq(matches.weight, 0);
		cr_assert_eq(flame_matches_best(&matches, &tree, FLAME_ROOT), NO_ID);
		cr_assert_eq(flame_matches_next(&matches, &tree, FLAME_ROOT, true), NO_ID);
	}
}

Test(flame, steps_through_every_match_either_way)
{
	static const char *const paths[] = { "malloc parse", "malloc parse parse_all", "parse",
					     "parse parse", "parse parse parse_all" };
	uint32_t frame = FLAME_ROOT;

	flame_tree_make(&tree, &selection, &(struct filter){ 0 }, FLAME_FROM_LEAVES);
	flame_matches_find(&matches, &tree, "parse");
	for (size_t i = 0; i <= ARRAY_SIZE(paths); i++) {
		frame = flame_matches_next(&matches, &tree, frame, true);
		cr_assert_str_eq(path_to(frame), paths[i % ARRAY_SIZE(paths)]);
	}
	for (size_t i = ARRAY_SIZE(paths); i-- > 0;) {
		frame = flame_matches_next(&matches, &tree, frame, false);
		cr_assert_str_eq(path_to(frame), paths[i]);
	}
}
