#include "profile/flame/tree.h"

#include "base/sort.h"

#define UNLISTED UINT32_MAX

/* The stacks that go on into one function. */
struct group {
	uint64_t rank; /* the lowest comes first */
	struct amount total;
	uint32_t function;
	uint32_t call;		    /* from the roots */
	uint32_t stack_count, fill; /* from the leaves */
};

typedef VECTOR(struct group) group_vector;

/* Gives a call to each node that a stack passes through, and points the stacks at theirs. */
static void make_calls(struct flame_tree *tree, const struct call_tree *source)
{
	const struct call_node *nodes = source->nodes.items;

	tree->call_of_node.count = tree->calls.count = 0;
	vector_extend(&tree->call_of_node, source->nodes.count, 0);
	uint32_t *call_of = tree->call_of_node.items;

	vector_for_each(stack, &tree->stacks)
		call_of[stack->leaf] = 1;
	for (size_t node = source->nodes.count - 1; node > ROOT_NODE; node--)
		if (call_of[node])
			call_of[nodes[node].parent] = 1;
	call_of[ROOT_NODE] = 0;
	vector_push(&tree->calls, (struct flame_call){ .function = NO_ID });
	for (size_t node = ROOT_NODE + 1; node < source->nodes.count; node++) {
		if (!call_of[node])
			continue;
		call_of[node] = tree->calls.count;
		vector_push(&tree->calls, (struct flame_call){ call_of[nodes[node].parent],
							       nodes[node].function });
	}
	vector_for_each(stack, &tree->stacks)
		stack->next = stack->leaf = call_of[stack->leaf];
}

static void sum_calls(struct flame_tree *tree)
{
	struct flame_call *calls = tree->calls.items;

	vector_for_each(stack, &tree->stacks)
		amount_add(&calls[stack->leaf].total, stack->amount);
	for (uint32_t call = tree->calls.count - 1; call > 0; call--) {
		struct flame_call *parent = &calls[calls[call].parent];

		amount_add(&parent->total, calls[call].total);
		calls[call].next_sibling = parent->first_child;
		parent->first_child = call;
	}
}

void flame_tree_make(struct flame_tree *tree, const struct selection *selection,
		     const struct filter *filter, enum flame_direction direction)
{
	const struct profile *profile = selection->profile;
	AUTO_SIEVE struct sieve sieve = sieve_make(profile, filter);
	struct flame_frame root = { NO_ID, .children = { UNLISTED } };

	tree->direction = direction;
	tree->stacks.count = tree->frames.count = 0;
	vector_for_each(entry, &selection->entries) {
		uint32_t node = profile->tree.node_of_stack.items[entry->what.stack];

		if (!entry->amount.weight || !sieve_passes(&sieve, entry->what))
			continue;
		vector_push(&tree->stacks, (struct flame_stack){ node, .amount = entry->amount });
		amount_add(&root.total, entry->amount);
	}
	make_calls(tree, &profile->tree);
	if (direction == FLAME_FROM_ROOTS)
		sum_calls(tree);
	vector_extend(&tree->group_of_function, profile->functions.count, 0xff);
	root.stacks.end = tree->stacks.count;
	vector_push(&tree->frames, root);
}

void flame_tree_free(struct flame_tree *tree)
{
	vector_free(&tree->calls);
	vector_free(&tree->stacks);
	vector_free(&tree->spare_stacks);
	vector_free(&tree->frames);
	vector_free(&tree->call_of_node);
	vector_free(&tree->group_of_function);
}

static void group_callees(const struct flame_tree *tree, uint32_t parent, group_vector *groups)
{
	const struct flame_call *calls = tree->calls.items;

	for (uint32_t call = calls[parent].first_child; call; call = calls[call].next_sibling)
		vector_push(groups,
			    (struct group){ 0, calls[call].total, calls[call].function, call });
}

/* Reorders the stacks so that each group's lie together, and ends with `fill` after them. */
static void deal_stacks(struct flame_tree *tree, struct flame_range range, group_vector *groups)
{
	const struct flame_call *calls = tree->calls.items;
	size_t count = range.end - range.first;
	uint32_t next = range.first;

	vector_for_each(group, groups) {
		group->fill = next;
		next += group->stack_count;
	}
	vector_reserve(&tree->spare_stacks, count);
	struct flame_stack *spare = tree->spare_stacks.items;

	memcpy(spare, tree->stacks.items + range.first, count * sizeof(*spare));
	for (struct flame_stack *stack = spare; stack < spare + count; stack++) {
		uint32_t *place = &next;

		if (stack->next) {
			uint32_t function = calls[stack->next].function;

			place = &groups->items[tree->group_of_function.items[function]].fill;
			stack->next = calls[stack->next].parent;
		}
		tree->stacks.items[(*place)++] = *stack;
	}
}

static void group_callers(struct flame_tree *tree, struct flame_range range, group_vector *groups)
{
	uint32_t *group_of = tree->group_of_function.items;

	for (uint32_t i = range.first; i < range.end; i++) {
		const struct flame_stack *stack = &tree->stacks.items[i];
		uint32_t function = tree->calls.items[stack->next].function;

		if (!stack->next)
			continue;
		if (group_of[function] == NO_ID) {
			group_of[function] = groups->count;
			vector_push(groups, (struct group){ .function = function });
		}
		amount_add(&groups->items[group_of[function]].total, stack->amount);
		groups->items[group_of[function]].stack_count++;
	}
	if (groups->count)
		deal_stacks(tree, range, groups);
	vector_for_each(group, groups)
		group_of[group->function] = NO_ID;
}

static uint64_t child_key(uint64_t parent, uint32_t function)
{
	uint64_t key = (parent + function + 1) * 0x9e3779b97f4a7c15ULL;

	return key ^ key >> 32;
}

struct flame_range flame_children(struct flame_tree *tree, uint32_t frame)
{
	struct flame_frame parent = tree->frames.items[frame];
	AUTO_VECTOR group_vector groups = { 0 };

	if (parent.children.first != UNLISTED)
		return parent.children;
	if (tree->direction == FLAME_FROM_ROOTS)
		group_callees(tree, parent.call, &groups);
	else
		group_callers(tree, parent.stacks, &groups);
	vector_for_each(group, &groups)
		group->rank = parent.total.weight - group->total.weight;
	vector_sort_by_leading_key(&groups);
	struct flame_range children = { tree->frames.count, tree->frames.count + groups.count };
	uint64_t offset = parent.offset;

	vector_for_each(group, &groups) {
		vector_push(&tree->frames,
			    (struct flame_frame){
				    .function = group->function,
				    .parent = frame,
				    .depth = parent.depth + 1,
				    .call = group->call,
				    .stacks = { group->fill - group->stack_count, group->fill },
				    .children = { UNLISTED },
				    .total = group->total,
				    .offset = offset,
				    .key = child_key(parent.key, group->function),
			    });
		offset += group->total.weight;
	}
	return tree->frames.items[frame].children = children;
}

uint64_t flame_self(struct flame_tree *tree, uint32_t frame)
{
	uint64_t self = flame_frame(tree, frame)->total.weight;

	if (tree->direction == FLAME_FROM_LEAVES)
		return flame_frame(tree, frame)->depth == 1 ? self : 0;
	struct flame_range children = flame_children(tree, frame);

	for (uint32_t child = children.first; child < children.end; child++)
		self -= flame_frame(tree, child)->total.weight;
	return self;
}

bool flame_is_within(const struct flame_tree *tree, uint32_t frame, uint32_t other)
{
	const struct flame_frame *inner = flame_frame(tree, frame);
	const struct flame_frame *outer = flame_frame(tree, other);

	return frame == other || (inner->depth > outer->depth && inner->offset >= outer->offset &&
				  inner->offset - outer->offset < outer->total.weight);
}

void flame_path_of(const struct flame_tree *tree, uint32_t frame, id_vector *path)
{
	path->count = 0;
	vector_extend(path, flame_frame(tree, frame)->depth, 0);
	for (; frame != FLAME_ROOT; frame = flame_frame(tree, frame)->parent)
		path->items[flame_frame(tree, frame)->depth - 1] =
			flame_frame(tree, frame)->function;
}

uint32_t flame_follow(struct flame_tree *tree, const id_vector *path, size_t depth)
{
	uint32_t frame = FLAME_ROOT;

	for (size_t i = 0; i < MIN(depth, path->count); i++) {
		struct flame_range children = flame_children(tree, frame);
		uint32_t child = children.first;

		while (child < children.end && flame_frame(tree, child)->function != path->items[i])
			child++;
		if (child == children.end)
			break;
		frame = child;
	}
	return frame;
}
