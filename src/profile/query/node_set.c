#include "profile/query/node_set.h"

#define NODES_IN_LINE (CACHE_LINE / sizeof(struct call_node))
#define WORDS_AHEAD 16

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

/* A parent's id is below its children's, so one pass downwards will do. */
id_vector node_set_close(struct node_set set)
{
	const struct call_node *nodes = set.tree->nodes.items;
	id_vector list = { 0 };

	/* Only what is used of it takes memory. */
	vector_reserve(&list, set.tree->nodes.count);
	uint32_t *next = list.items;

	for (size_t word = word_count(set.tree); word--;) {
		uint64_t bits = set.words[word], allowed = word ? UINT64_MAX : ~(1ULL << ROOT_NODE);

		if (word >= WORDS_AHEAD)
			prefetch_nodes(set, word - WORDS_AHEAD);
		while (bits & allowed) {
			unsigned int last = NODES_IN_WORD - 1 - __builtin_clzll(bits);
			uint32_t parent = nodes[ *next++ = word * NODES_IN_WORD + last].parent;

			node_set_add(set, parent);
			bits ^= 1ULL << last;
			bits |= (uint64_t)(parent / NODES_IN_WORD == word)
				<< parent % NODES_IN_WORD;
		}
	}
	list.count = next - list.items;
	free(set.words);
	return list;
}
