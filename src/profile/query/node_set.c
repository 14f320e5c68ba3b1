#include "profile/query/node_set.h"

#define NODES_IN_LINE (CACHE_LINE / sizeof(struct call_node))
#define WORDS_AHEAD 16
#define DENSE_PART 4

static size_t word_count(const struct call_tree *tree)
{
	return (tree->nodes.count + NODES_IN_WORD - 1) / NODES_IN_WORD;
}

struct node_set node_set_make(const struct call_tree *tree)
{
	return (struct node_set){ tree, memory_new_array(uint64_t, word_count(tree)) };
}

static inline void prefetch_nodes(struct node_set set, size_t word)
{
	for (uint64_t bits = set.words[word]; bits;) {
		unsigned int first = __builtin_ctzll(bits);

		memory_prefetch(&set.tree->nodes.items[word * NODES_IN_WORD + first]);
		bits &= ~(((1ULL << NODES_IN_LINE / 2) - 1) << first);
	}
}

/* A parent's id is below its children's, so one pass downwards will do. Returns the list's end. */
static uint32_t *list_with_parents(struct node_set set, uint32_t *next)
{
	const struct call_node *nodes = set.tree->nodes.items;

	for (size_t word = word_count(set.tree); word--;) {
		uint64_t bits = set.words[word], allowed = word ? UINT64_MAX : ~(1ULL << ROOT_NODE);

		if (word >= WORDS_AHEAD)
			prefetch_nodes(set, word - WORDS_AHEAD);
		while (bits & allowed) {
			unsigned int last = NODES_IN_WORD - 1 - __builtin_clzll(bits);
			uint32_t node = word * NODES_IN_WORD + last, parent = nodes[node].parent;

			*next++ = node;
			node_set_add(set, parent);
			bits ^= 1ULL << last;
			bits |= (uint64_t)(parent / NODES_IN_WORD == word)
				<< parent % NODES_IN_WORD;
		}
	}
	return next;
}

/* Then there are few that its nodes do not reach, and telling those apart would gain nothing. */
static bool is_dense(struct node_set set)
{
	size_t count = 0;

	for (size_t word = 0; word < word_count(set.tree); word++)
		count += __builtin_popcountll(set.words[word]);
	return count > set.tree->nodes.count / DENSE_PART;
}

id_vector node_set_close(struct node_set set)
{
	id_vector list = { 0 };

	/* Only what is used of it takes memory. */
	vector_reserve(&list, set.tree->nodes.count);
	if (is_dense(set))
		for (uint32_t node = set.tree->nodes.count - 1; node > ROOT_NODE; node--)
			list.items[list.count++] = node;
	else
		list.count = list_with_parents(set, list.items) - list.items;
	free(set.words);
	return list;
}
