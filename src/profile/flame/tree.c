#include "profile/flame/tree.h"

#include "base/sort.h"
#include "profile/query/node_set.h"
#include "profile/store.h"

#define UNLISTED UINT32_MAX

/* The stacks that go on into one function. */
struct group {
	uint64_t rank; /* the lowest comes first */
	struct amount total;
	uint32_t function;
	uint32_t stack_count, fill;
};

typedef VECTOR(struct group) group_vector;

/* A place that is left from an earlier tree leads to another stack, or past the last. */
static inline void add_entry(struct flame_tree *tree, const struct tally_entry *entry)
{
	uint32_t stack = entry->what.stack, *place = &tree->place_of_stack.items[stack];

	if (*place >= tree->stacks.count || tree->stacks.items[*place].id != stack) {
		*place = tree->stacks.count;
		vector_push(&tree->stacks, (struct flame_stack){ .id = stack, entry->node });
	}
	tree->stacks.items[*place].amount.samples += entry->amount.samples;
	tree->stacks.items[*place].amount.weight += entry->amount.weight;
}

/* Lists each stack once. Returns their total. */
static struct amount add_entries(struct flame_tree *tree, const struct selection *selection,
				 const struct filter *filter)
{
	AUTO_FILTER_MASK struct filter_mask mask = filter_mask_make(tree->profile, filter);
	const uint32_t *places = tree->place_of_stack.items;
	struct amount total = { 0 };

	for (struct entry_run run = selection_start_run(selection, TALLY_SUMS);
	     selection_next_run(&run);) {
		for (const struct tally_entry *entry = run.first; entry < run.end; entry++)
			memory_prefetch(&places[entry->what.stack]);
		for (const struct tally_entry *entry = run.first; entry < run.end; entry++)
			memory_prefetch(&tree->stacks.items[MIN(places[entry->what.stack],
								tree->stacks.count)]);
		for (const struct tally_entry *entry = run.first; entry < run.end; entry++) {
			if (!entry->amount.weight ||
			    !(mask.passes_all || (filter_mask_counts(&mask, entry) &&
						  mask.functions[entry->function])))
				continue;
			add_entry(tree, entry);
			amount_add(&total, entry->amount);
		}
	}
	return total;
}

/* Gives a node to each of these, which are children before their parents. */
static void add_nodes(struct flame_tree *tree, const id_vector *stacks)
{
	const struct call_node *nodes = tree->profile->tree.nodes.items;
	uint32_t *ids = tree->place_of_stack.items;

	vector_reserve(&tree->nodes, stacks->count + 1);
	vector_push(&tree->nodes, (struct flame_node){ 0 });
	ids[EMPTY_STACK] = ROOT_NODE;
	for (size_t i = stacks->count; i--;) {
		struct call_node node = nodes[stacks->items[i]];

		if (i >= 4 * LOOK_AHEAD) {
			memory_prefetch(&nodes[stacks->items[i - 4 * LOOK_AHEAD]]);
			memory_prefetch(&ids[stacks->items[i - 4 * LOOK_AHEAD]]);
			memory_prefetch(&ids[nodes[stacks->items[i - 2 * LOOK_AHEAD]].parent]);
		}
		ids[stacks->items[i]] = tree->nodes.count;
		tree->nodes.items[tree->nodes.count++] =
			(struct flame_node){ .call = node.call, .parent = ids[node.parent] };
	}
}

static void sum_and_link_nodes(struct flame_tree *tree)
{
	struct flame_node *nodes = tree->nodes.items;

	for (size_t id = tree->nodes.count - 1; id > ROOT_NODE; id--) {
		struct flame_node *parent = &nodes[nodes[id].parent];

		memory_prefetch(&nodes[nodes[id - MIN(id, 2 * LOOK_AHEAD)].parent]);
		if (!nodes[id].total.weight)
			continue;
		amount_add(&parent->total, nodes[id].total);
		nodes[id].next_sibling = parent->first_child;
		parent->first_child = id;
	}
}

/* Turns the stacks into nodes, and leaves the root's in their place. */
static void start_from_roots(struct flame_tree *tree)
{
	struct node_set leaves = node_set_make(&tree->profile->tree);
	const uint32_t *places = tree->place_of_stack.items;

	vector_for_each(stack, &tree->stacks)
		node_set_add(leaves, stack->id);
	AUTO_VECTOR id_vector reached = node_set_close(leaves);

	add_nodes(tree, &reached);
	vector_for_each(stack, &tree->stacks) {
		if (vector_last(&tree->stacks) - stack >= 4 * LOOK_AHEAD) {
			memory_prefetch(&places[stack[4 * LOOK_AHEAD].id]);
			memory_prefetch(&tree->nodes.items[places[stack[2 * LOOK_AHEAD].id]]);
		}
		tree->nodes.items[places[stack->id]].total = stack->amount;
	}
	sum_and_link_nodes(tree);
	tree->stacks.count = 0;
	vector_push(&tree->stacks, (struct flame_stack){ tree->nodes.items->total, ROOT_NODE });
}

void flame_tree_make(struct flame_tree *tree, const struct selection *selection,
		     const struct filter *filter, enum flame_direction direction)
{
	const struct profile *profile = selection->profile;
	struct flame_frame root = { NO_ID, .children = { UNLISTED } };

	if (direction == FLAME_FROM_LEAVES)
		vector_free(&tree->nodes);
	else if (tree->direction == FLAME_FROM_LEAVES)
		vector_free(&tree->spare_stacks);
	tree->profile = profile;
	tree->direction = direction;
	tree->frames.count = tree->nodes.count = tree->stacks.count = 0;
	vector_reserve(&tree->stacks, 1);
	vector_extend(&tree->place_of_stack, profile->tree.nodes.count, 0);
	vector_extend(&tree->group_of_function, profile->functions.count, 0xff);
	root.total = add_entries(tree, selection, filter);
	if (direction == FLAME_FROM_ROOTS)
		start_from_roots(tree);
	root.stacks.end = tree->stacks.count;
	vector_push(&tree->frames, root);
}

void flame_tree_free(struct flame_tree *tree)
{
	vector_free(&tree->frames);
	vector_free(&tree->stacks);
	vector_free(&tree->nodes);
	vector_free(&tree->spare_stacks);
	vector_free(&tree->place_of_stack);
	vector_free(&tree->group_of_stack);
	vector_free(&tree->group_of_function);
}

static void add_stack(struct flame_tree *tree, uint32_t node, uint32_t call)
{
	vector_push(&tree->stacks,
		    (struct flame_stack){ tree->nodes.items[node].total, node, { .call = call } });
}

/* From the roots: adds the stacks that are one function further in than these. */
static struct flame_range add_callees(struct flame_tree *tree, struct flame_range range)
{
	const struct call *calls = tree->profile->tree.calls.items;
	const struct flame_node *nodes = tree->nodes.items;
	uint32_t first = tree->stacks.count;

	for (uint32_t i = range.first; i < range.end; i++) {
		struct flame_stack stack = tree->stacks.items[i];
		uint32_t call = nodes[stack.id].call;

		if (call != stack.at.call) {
			while (calls[call].outer != stack.at.call)
				call = calls[call].outer;
			add_stack(tree, stack.id, call);
			continue;
		}
		for (uint32_t child = nodes[stack.id].first_child; child != ROOT_NODE;
		     child = nodes[child].next_sibling)
			add_stack(tree, child, calls[nodes[child].call].outermost);
	}
	return (struct flame_range){ first, tree->stacks.count };
}

/* Reorders the stacks so that each group's lie together, and ends with `fill` after them. */
static void deal_stacks(struct flame_tree *tree, struct flame_range range, group_vector *groups)
{
	size_t count = range.end - range.first;
	uint32_t ended = range.first;

	if (groups->items[0].stack_count == count) {
		groups->items[0].fill = range.end;
		return;
	}
	vector_for_each(group, groups) {
		group->fill = ended;
		ended += group->stack_count;
	}
	vector_reserve(&tree->spare_stacks, count);
	memcpy(tree->spare_stacks.items, tree->stacks.items + range.first,
	       count * sizeof(*tree->stacks.items));
	for (size_t i = 0; i < count; i++) {
		uint32_t group = tree->group_of_stack.items[i];
		uint32_t *place = group == NO_ID ? &ended : &groups->items[group].fill;

		tree->stacks.items[(*place)++] = tree->spare_stacks.items[i];
	}
}

/* By the function that each is at. From the leaves, it also moves each on to its next caller. */
static void group_stacks(struct flame_tree *tree, struct flame_range range, group_vector *groups)
{
	const struct call_tree *calls = &tree->profile->tree;
	uint32_t *group_of = tree->group_of_function.items;

	vector_reserve(&tree->group_of_stack, range.end - range.first);
	for (uint32_t i = range.first; i < range.end; i++) {
		struct flame_stack *stack = &tree->stacks.items[i];
		uint32_t function = call_tree_function(calls, stack->at);

		if (range.end - i > LOOK_AHEAD)
			memory_prefetch(&calls->nodes.items[stack[LOOK_AHEAD].at.parent]);
		tree->group_of_stack.items[i - range.first] = NO_ID;
		if (call_node_is_root(stack->at))
			continue;
		if (group_of[function] == NO_ID) {
			group_of[function] = groups->count;
			vector_push(groups, (struct group){ .function = function });
		}
		struct group *group = &groups->items[group_of[function]];

		amount_add(&group->total, stack->amount);
		group->stack_count++;
		tree->group_of_stack.items[i - range.first] = group_of[function];
		if (tree->direction == FLAME_FROM_LEAVES)
			stack->at = call_tree_caller(calls, stack->at);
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
	group_stacks(tree,
		     tree->direction == FLAME_FROM_ROOTS ? add_callees(tree, parent.stacks) :
							   parent.stacks,
		     &groups);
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
