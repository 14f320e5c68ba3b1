#include "base/tree_index.h"

#include <criterion/criterion.h>

#define LABELS 3
#define LONGEST_PATH 7
#define MOST_NODES 3280 /* 1 + 3 + ... + 3^7 */

struct plain_tree {
	uint32_t children[MOST_NODES][LABELS]; /* 0 for none */
	uint32_t count;
};

static size_t random_path(unsigned int *seed, uint32_t *labels)
{
	size_t length = rand_r(seed) % (LONGEST_PATH + 1);

	for (size_t i = 0; i < length; i++)
		labels[i] = rand_r(seed) % LABELS;
	return length;
}

static void add_path(struct tree_index *index, struct plain_tree *plain, unsigned int *seed)
{
	uint32_t labels[LONGEST_PATH], node = 0;
	size_t length = random_path(seed, labels);

	for (size_t i = 0; i < length; i++) {
		uint32_t *child = &plain->children[node][labels[i]];

		*child = *child ?: plain->count++;
		node = tree_index_child(index, node, labels[i]);
		cr_assert_eq(node, *child);
	}
	cr_assert_eq(tree_index_next(index), plain->count);
}

static void check_walks(const struct tree_index *index, const struct plain_tree *plain,
			unsigned int *seed)
{
	uint32_t labels[TREE_WALKS_AT_ONCE][LONGEST_PATH];
	struct tree_walk walks[TREE_WALKS_AT_ONCE], expected[TREE_WALKS_AT_ONCE];

	for (size_t i = 0; i < TREE_WALKS_AT_ONCE; i++) {
		struct tree_walk walk = { rand_r(seed) % MIN(plain->count, 20), labels[i] };

		walk.end = walk.next + random_path(seed, labels[i]);
		walks[i] = walk;
		while (walk.next < walk.end && plain->children[walk.node][*walk.next])
			walk.node = plain->children[walk.node][*walk.next++];
		expected[i] = walk;
	}
	tree_index_walk(index, walks, TREE_WALKS_AT_ONCE);
	for (size_t i = 0; i < TREE_WALKS_AT_ONCE; i++)
		cr_assert(walks[i].node == expected[i].node && walks[i].next == expected[i].next);
}

Test(tree_index, agrees_with_a_table_of_children_also_after_it_was_cleared)
{
	struct tree_index index = { 0 };
	unsigned int seed = 1;

	for (int round = 0; round < 3; round++) {
		struct plain_tree plain = { .count = 1 };

		for (int path = 0; path < 300; path++) {
			check_walks(&index, &plain, &seed);
			add_path(&index, &plain, &seed);
		}
		tree_index_free(&index);
	}
	tree_index_free(&index);
}
