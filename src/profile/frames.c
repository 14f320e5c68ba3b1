#include "profile/frames.h"

#include "profile/heap/allocators.h"
#include "profile/store.h"

void frames_chain(const struct profile *profile, uint32_t frame, struct inline_chain *chain)
{
	const struct frame_name *name = &profile->names.items[frame];
	struct inline_frame inner = { .file = name->file, .line = name->line };
	uint32_t id = name->inlined;

	chain->count = 0;
	for (int depth = 0; id != NOT_INLINED && depth < DEEPEST_INLINING; depth++) {
		const struct inline_record *call = &profile->inlines.items[id];

		inner.function = call->function;
		if (!profile->view.folds_inlines)
			chain->frames[chain->count++] = inner;
		inner = (struct inline_frame){ .file = call->file, .line = call->line };
		id = call->parent;
	}
	inner.function = name->function;
	chain->frames[chain->count++] = inner;
}

bool frames_is_hidden(const struct profile *profile, struct stack stack)
{
	return stack.is_dispatch && !profile->view.shows_dispatch && stack.parent != EMPTY_STACK;
}

/* Walks outwards through the functions of an allocation's stack, to find the program's own. */
struct allocator_walk {
	uint32_t passed;
	uint32_t hidden; /* so far; 0 also if the stack has nothing but allocators */
	/* A runtime's code is hidden too, if a language's function turns up further out. */
	bool is_in_runtime;
	uint32_t hidden_with_runtime;
};

/* Returns whether to go on. */
static bool walk_on(const struct profile *profile, struct allocator_walk *walk, uint32_t function)
{
	enum allocator_role role = profile->allocator_roles.items[function];
	uint32_t at = walk->passed++;

	if (!walk->is_in_runtime) {
		walk->hidden = role == ROLE_ALLOCATOR ? 0 : at;
		walk->is_in_runtime = role == ROLE_RUNTIME;
		return role != ROLE_PROGRAM;
	}
	if (role == ROLE_PROGRAM)
		walk->hidden_with_runtime = walk->hidden_with_runtime ?: at;
	if (role != ROLE_PROGRAM || profile_function_is_native(profile, function))
		return true;
	walk->hidden = walk->hidden_with_runtime;
	return false;
}

struct call_node frames_node_outside_allocator(const struct profile *profile, struct call_node node)
{
	const struct call_tree *tree = &profile->tree;
	struct allocator_walk walk = { 0 };

	call_tree_for_each_outwards(at, tree, node)
		if (!walk_on(profile, &walk, call_tree_function(tree, at)))
			break;
	for (; walk.hidden; walk.hidden--)
		node = call_tree_caller(tree, node);
	return node;
}

static uint32_t allocator_functions(const struct profile *profile, uint32_t stack)
{
	struct allocator_walk walk = { 0 };
	struct inline_chain chain;

	for (; stack != EMPTY_STACK; stack = profile->stacks.items[stack].parent) {
		if (frames_is_hidden(profile, profile->stacks.items[stack]))
			continue;
		frames_chain(profile, profile->stacks.items[stack].frame, &chain);
		for (size_t i = 0; i < chain.count; i++)
			if (!walk_on(profile, &walk, chain.frames[i].function))
				return walk.hidden;
	}
	return walk.hidden;
}

struct shown_end frames_shown_end(const struct profile *profile, uint32_t stack)
{
	const struct stack *stacks = profile->stacks.items;
	struct shown_end end = { stack };
	struct inline_chain chain;

	if (stacks[stack].allocates && !profile->view.shows_dispatch)
		end.hidden_calls = allocator_functions(profile, stack);
	for (;; end.stack = stacks[end.stack].parent) {
		if (frames_is_hidden(profile, stacks[end.stack]))
			continue;
		if (!end.hidden_calls)
			return end;
		frames_chain(profile, stacks[end.stack].frame, &chain);
		if (end.hidden_calls < chain.count)
			return end;
		end.hidden_calls -= chain.count;
	}
}

bool frames_hide_function(const struct profile *profile, uint32_t function)
{
	vector_for_each(stack, &profile->stacks)
		if (frames_is_hidden(profile, *stack) &&
		    profile->names.items[stack->frame].function == function)
			return true;
	return false;
}

/* Its parent's place in `own_stacks`, which is past their end if that is yet to be added. */
static inline size_t place_of_parent(const struct profile *profile,
				     const struct stack_record *record)
{
	return record->parent - profile->forgotten_stacks - 1;
}

static inline struct stack own_stack(const struct profile *profile,
				     const struct stack_record *record)
{
	return (struct stack){ profile_own_stack(profile, record->parent), record->frame,
			       record->is_dispatch, record->allocates };
}

/* In two steps, since the second needs what the first has fetched. */
static inline void prefetch_stacks(const struct profile *profile, const struct stack_record *next)
{
	const struct stack_record *far = next + 4 * LOOK_AHEAD, *near = next + 2 * LOOK_AHEAD;
	size_t known = profile->own_stacks.count;

	if (place_of_parent(profile, far) < known)
		memory_prefetch(&profile->own_stacks.items[place_of_parent(profile, far)]);
	if (profile->indexed_stacks && place_of_parent(profile, near) < known)
		stack_index_prefetch(&profile->stack_index, &profile->stacks,
				     own_stack(profile, near));
}

/* One that was forgotten gets its old id back. */
static inline void add_stack(struct profile *profile, struct stack stack)
{
	uint32_t id = stack.parent < profile->indexed_stacks ?
			      stack_index_find(&profile->stack_index, &profile->stacks, stack) :
			      NO_ID;

	vector_push(&profile->own_stacks, MIN(id, profile->stacks.count));
	if (id == NO_ID)
		vector_push(&profile->stacks, stack);
}

void frames_apply(struct profile *profile, const struct batch *batch)
{
	size_t first_changed = profile->stacks.count;

	vector_for_each(frame, &batch->frames) {
		vector_push(&profile->frames, *frame);
		vector_push(&profile->names, (struct frame_name){ .first_stack = first_changed });
	}
	vector_append(&profile->inlines, batch->inlines.items, batch->inlines.count);
	vector_for_each(record, &batch->names) {
		struct frame_name *name = &profile->names.items[record->frame];

		if (name->function != record->function || name->inlined != NOT_INLINED)
			first_changed = MIN(first_changed, name->first_stack);
		*name = (struct frame_name){ record->function, record->file, record->line,
					     NOT_INLINED, name->first_stack };
	}
	vector_for_each(record, &batch->inlinings) {
		struct frame_name *name = &profile->names.items[record->frame];

		first_changed = MIN(first_changed, name->first_stack);
		name->inlined = record->innermost;
	}
	bool has_allocations = profile->allocator_roles.count;

	vector_for_each(stack, &batch->stacks) {
		if (profile->is_renumbered && vector_last(&batch->stacks) - stack >= 4 * LOOK_AHEAD)
			prefetch_stacks(profile, stack);
		has_allocations |= stack->allocates;
		profile->can_hide_frames |= stack->is_dispatch || stack->allocates;
		add_stack(profile, own_stack(profile, stack));
	}
	while (has_allocations && profile->allocator_roles.count < profile->functions.count)
		vector_push(&profile->allocator_roles,
			    allocator_role_of(profile, profile->allocator_roles.count));
	first_changed = MAX(first_changed, EMPTY_STACK + 1);
	array_for_each(spare, profile->spare_trees)
		call_tree_forget_stacks(spare, first_changed);
	call_tree_forget_stacks(&profile->tree, first_changed);
	tree_growth_advance(profile, SIZE_MAX);
}
