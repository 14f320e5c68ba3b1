/* Gives new stacks their nodes in the call tree. */
#include "profile/frames.h"
#include "profile/store.h"

/* Far more calls than real code has. A made-up file could ask for 128 with every stack. */
#define MOST_CALLS(stacks) ((2 << 20) + 8 * (stacks))

#define FETCHED_PATHS 64
#define FETCHED_STACKS 512

/*
 * A large tree is far larger than the cache, so all that the next stacks will read of it is fetched
 * together. They come in paths, where each is the parent of the next. Returns where they end.
 */
static size_t prefetch_stacks(const struct profile *profile, size_t end)
{
	size_t first = profile->tree.nodes.count, id = first, count = 0;
	uint32_t parents[FETCHED_PATHS];

	for (; id < MIN(end, first + FETCHED_STACKS) && count < FETCHED_PATHS; id++) {
		struct stack stack = profile->stacks.items[id];

		memory_prefetch(&profile->names.items[stack.frame]);
		parents[count] = stack.parent;
		count += stack.parent < first;
	}
	call_tree_prefetch(&profile->tree, parents, count);
	return id;
}

static void add_frame(struct profile *profile, struct stack stack)
{
	struct call_tree *tree = &profile->tree;
	uint32_t functions[DEEPEST_INLINING + 1];
	struct inline_chain chain;
	size_t count = 0;

	frames_chain(profile, stack.frame, &chain);
	do
		functions[count++] = chain.frames[--chain.count].function;
	while (chain.count && tree->calls.count < MOST_CALLS(profile->stacks.count));
	call_tree_add(tree, stack.parent, functions, count);
	vector_last(&tree->nodes)->unsampled =
		stack.parent == EMPTY_STACK && !vector_last(&tree->nodes)->truncated &&
		profile_function_is_unsampled(profile, functions[count - 1]);
}

static void add_stack(struct profile *profile, struct stack stack)
{
	struct call_tree *tree = &profile->tree;

	if (frames_is_hidden(profile, stack))
		call_tree_add_copy(tree, tree->nodes.items[stack.parent]);
	else
		add_frame(profile, stack);
	if (!stack.allocates || profile->view.shows_dispatch)
		return;
	struct call_node shown = frames_node_outside_allocator(profile, *vector_last(&tree->nodes));

	call_tree_forget_stacks(tree, tree->nodes.count - 1);
	call_tree_add_copy(tree, shown);
}

bool tree_growth_advance(struct profile *profile, size_t most_stacks)
{
	struct call_tree *tree = &profile->tree;

	if (!tree->nodes.count)
		call_tree_reset(tree);
	size_t end =
		tree->nodes.count + MIN(most_stacks, profile->stacks.count - tree->nodes.count);

	while (tree->nodes.count < end)
		for (size_t fetched = prefetch_stacks(profile, end); tree->nodes.count < fetched;)
			add_stack(profile, profile->stacks.items[tree->nodes.count]);
	return end == profile->stacks.count;
}
