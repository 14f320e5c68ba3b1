/* Gives new stacks their nodes in the call tree. */
#include "profile/frames.h"
#include "profile/store.h"

/* Far more nodes than real code has. A made-up file could ask for 128 with every stack. */
#define MOST_NODES(stacks) ((4 << 20) + 24 * (stacks))

#define BLOCK_STACKS 512

/*
 * The next stacks to be added. A large tree is far larger than the cache, so all that they will
 * read of it is fetched together. They come in paths, where each is the parent of the next.
 */
struct block {
	size_t first, count;
	id_vector calls; /* the functions that each stack adds to its parent, outermost first */
	uint32_t starts[BLOCK_STACKS + 1]; /* by stack, in `calls` */
	size_t path_count;
	uint16_t paths[TREE_WALKS_AT_ONCE + 1]; /* the first stack of each, and then the end */
};

static void choose_stacks(const struct profile *profile, size_t end, struct block *block)
{
	const struct call_tree *tree = &profile->tree;

	block->first = tree->leaves.count;
	block->path_count = 0;
	for (block->count = 0; block->count < MIN(BLOCK_STACKS, end - block->first);
	     block->count++) {
		size_t id = block->first + block->count;
		struct stack stack = profile->stacks.items[id];

		memory_prefetch(&profile->names.items[stack.frame]);
		if (block->count && stack.parent == id - 1)
			continue;
		if (block->path_count == TREE_WALKS_AT_ONCE)
			break;
		block->paths[block->path_count++] = block->count;
		memory_prefetch(&tree->leaves.items[MIN(stack.parent, block->first - 1)]);
	}
	block->paths[block->path_count] = block->count;
}

static void list_calls(const struct profile *profile, struct block *block)
{
	const struct stack *stacks = profile->stacks.items + block->first;
	struct inline_chain chain;

	for (size_t i = 0; i < block->count; i++)
		memory_prefetch(
			&profile->inlines.items[profile->names.items[stacks[i].frame].inlined]);
	block->calls.count = 0;
	vector_reserve(&block->calls, block->count);
	for (size_t i = 0; i < block->count; i++) {
		block->starts[i] = block->calls.count;
		if (frames_is_hidden(profile, stacks[i]))
			continue;
		for (frames_chain(profile, stacks[i].frame, &chain); chain.count;)
			vector_push(&block->calls, chain.frames[--chain.count].function);
	}
	block->starts[block->count] = block->calls.count;
}

/* Along the calls of the stacks from `from` up to `to`. The first one's parent has a node. */
static struct tree_walk walk_of(const struct profile *profile, const struct block *block,
				size_t from, size_t to)
{
	uint32_t parent = profile->stacks.items[block->first + from].parent;

	return (struct tree_walk){ profile->tree.leaves.items[parent].node,
				   block->calls.items + block->starts[from],
				   block->calls.items + block->starts[to] };
}

static void prefetch_paths(const struct profile *profile, const struct block *block)
{
	struct tree_walk walks[TREE_WALKS_AT_ONCE];
	size_t count = 0;

	for (const uint16_t *path = block->paths; path < block->paths + block->path_count; path++)
		if (profile->stacks.items[block->first + *path].parent < block->first)
			walks[count++] = walk_of(profile, block, path[0], path[1]);
	call_tree_prefetch(&profile->tree, walks, count);
}

static void add_stack(struct profile *profile, const struct block *block, size_t index)
{
	struct call_tree *tree = &profile->tree;
	struct stack stack = profile->stacks.items[block->first + index];
	struct tree_walk walk = walk_of(profile, block, index, index + 1);

	if (tree->nodes.count >= MOST_NODES(profile->stacks.count) && walk.next < walk.end)
		walk.end = walk.next + 1;
	uint32_t node = call_tree_descend(tree, walk.node, walk.next, walk.end - walk.next);

	if (stack.allocates && !profile->view.shows_dispatch)
		node = frames_node_outside_allocator(profile, node);
	call_tree_add_stack(
		tree, node,
		stack.parent == EMPTY_STACK &&
			profile_function_is_unsampled(profile, tree->nodes.items[node].function));
}

bool tree_growth_advance(struct profile *profile, size_t most_stacks)
{
	struct call_tree *tree = &profile->tree;
	struct block block = { 0 };

	if (!tree->nodes.count)
		call_tree_reset(tree);
	size_t end =
		tree->leaves.count + MIN(most_stacks, profile->stacks.count - tree->leaves.count);

	while (tree->leaves.count < end) {
		choose_stacks(profile, end, &block);
		list_calls(profile, &block);
		prefetch_paths(profile, &block);
		for (size_t i = 0; i < block.count; i++)
			add_stack(profile, &block, i);
		call_tree_mark_recursion(tree);
	}
	vector_free(&block.calls);
	return end == profile->stacks.count;
}
