#include "profile/flame/matches.h"

#include "profile/store.h"

enum name_fit {
	NOT_IN_NAME,
	IN_NAME,
	AT_START_OF_NAME,
	WHOLE_NAME
};

static enum name_fit fit_of(const char *name, const char *text)
{
	const char *found = *text ? strcasestr(name, text) : NULL;

	if (!found)
		return NOT_IN_NAME;
	if (found != name)
		return IN_NAME;
	return strchr("(", found[strlen(text)]) ? WHOLE_NAME : AT_START_OF_NAME;
}

static void trace_from_roots(struct flame_matches *matches, const struct flame_tree *tree)
{
	const struct flame_node *nodes = tree->nodes.items;

	matches->below.count = 0;
	vector_extend(&matches->below, tree->nodes.count, 0);
	uint64_t *below = matches->below.items;

	for (size_t id = tree->nodes.count - 1; id > ROOT_NODE; id--)
		below[nodes[id].parent] += matches->reach_in_frame.items[nodes[id].call] ?
						   nodes[id].total.weight :
						   below[id];
}

static void trace_from_leaves(struct flame_matches *matches, const struct call_tree *tree)
{
	matches->reach.count = 0;
	vector_extend(&matches->reach, tree->nodes.count, 0);
	uint16_t *reach = matches->reach.items;

	for (size_t id = ROOT_NODE + 1; id < tree->nodes.count; id++) {
		struct call_node node = tree->nodes.items[id];

		reach[id] = reach[node.parent] ?
				    reach[node.parent] + tree->calls.items[node.call].depth :
				    matches->reach_in_frame.items[node.call];
	}
}

/* Works out the reach of the names that fit at least so well. */
static void trace(struct flame_matches *matches, const struct flame_tree *tree, enum name_fit least)
{
	const struct call_tree *calls = &tree->profile->tree;

	matches->least = least;
	vector_extend(&matches->reach_in_frame, calls->calls.count, 0);
	uint8_t *reach = matches->reach_in_frame.items;

	for (size_t id = NO_CALL + 1; id < calls->calls.count; id++) {
		struct call call = calls->calls.items[id];

		reach[id] = reach[call.outer] ? reach[call.outer] + 1 :
						matches->fits.items[call.function] >= least;
	}
	if (tree->direction == FLAME_FROM_ROOTS)
		trace_from_roots(matches, tree);
	else
		trace_from_leaves(matches, calls);
}

void flame_matches_find(struct flame_matches *matches, const struct flame_tree *tree,
			const char *text)
{
	if (!matches->text || strcmp(matches->text, text) != 0) {
		free(matches->text);
		matches->text = text_copy(text);
		matches->fits.count = 0;
	}
	while (matches->fits.count < tree->profile->functions.count)
		vector_push(
			&matches->fits,
			fit_of(profile_function_name(tree->profile, matches->fits.count), text));
	trace(matches, tree, IN_NAME);
	matches->weight = flame_matches_under(matches, tree, FLAME_ROOT);
}

void flame_matches_free(struct flame_matches *matches)
{
	free(matches->text);
	vector_free(&matches->fits);
	vector_free(&matches->reach_in_frame);
	vector_free(&matches->reach);
	vector_free(&matches->below);
	*matches = (struct flame_matches){ 0 };
}

static enum name_fit frame_fit(const struct flame_matches *matches, const struct flame_tree *tree,
			       uint32_t frame)
{
	return frame == FLAME_ROOT ? NOT_IN_NAME :
				     matches->fits.items[flame_frame(tree, frame)->function];
}

bool flame_matches_has(const struct flame_matches *matches, const struct flame_tree *tree,
		       uint32_t frame)
{
	return frame_fit(matches, tree, frame) != NOT_IN_NAME;
}

/* From the roots: the weight that meets a match at the stack's call, or further in. */
static uint64_t weight_from(const struct flame_matches *matches, const struct flame_tree *tree,
			    struct flame_stack stack)
{
	const struct call *calls = tree->profile->tree.calls.items;

	for (uint32_t call = tree->nodes.items[stack.id].call; call != calls[stack.at.call].outer;
	     call = calls[call].outer)
		if (matches->fits.items[calls[call].function] >= matches->least)
			return stack.amount.weight;
	return matches->below.items[stack.id];
}

uint64_t flame_matches_under(const struct flame_matches *matches, const struct flame_tree *tree,
			     uint32_t frame)
{
	const struct flame_frame *it = flame_frame(tree, frame);
	uint64_t weight = 0;

	for (uint32_t i = it->stacks.first; i < it->stacks.end; i++) {
		struct flame_stack stack = tree->stacks.items[i];

		if (tree->direction == FLAME_FROM_ROOTS)
			weight += weight_from(matches, tree, stack);
		else if (matches->reach.items[stack.id] >= MAX(it->depth, 1))
			weight += stack.amount.weight;
	}
	return weight;
}

static uint32_t weightiest_child(const struct flame_matches *matches, struct flame_tree *tree,
				 uint32_t frame)
{
	struct flame_range children = flame_children(tree, frame);
	uint32_t best = NO_ID;
	uint64_t most = 0;

	for (uint32_t child = children.first;
	     child < children.end && flame_frame(tree, child)->total.weight > most; child++) {
		uint64_t weight = flame_matches_under(matches, tree, child);

		if (weight > most) {
			most = weight;
			best = child;
		}
	}
	return best;
}

uint32_t flame_matches_best(struct flame_matches *matches, struct flame_tree *tree, uint32_t from)
{
	uint8_t best = NOT_IN_NAME;
	uint32_t frame = NO_ID;

	vector_for_each(fit, &matches->fits)
		best = MAX(best, *fit);
	for (; best && frame == NO_ID; best--) {
		trace(matches, tree, best);
		for (frame = from; frame != NO_ID && frame_fit(matches, tree, frame) < best;)
			frame = weightiest_child(matches, tree, frame);
	}
	if (best)
		trace(matches, tree, IN_NAME);
	return frame;
}

/* The first or the last of these frames that leads to a match, or NO_ID. */
static uint32_t leading_one(const struct flame_matches *matches, const struct flame_tree *tree,
			    struct flame_range frames, bool first)
{
	for (uint32_t i = 0; i < frames.end - frames.first; i++) {
		uint32_t frame = first ? frames.first + i : frames.end - 1 - i;

		if (flame_matches_under(matches, tree, frame))
			return frame;
	}
	return NO_ID;
}

/* These two walk the part of the tree that leads to matches, parents before their children. */
static uint32_t step_forward(const struct flame_matches *matches, struct flame_tree *tree,
			     uint32_t frame)
{
	uint32_t next = leading_one(matches, tree, flame_children(tree, frame), true);

	for (; next == NO_ID && frame != FLAME_ROOT; frame = flame_frame(tree, frame)->parent) {
		struct flame_range later = flame_children(tree, flame_frame(tree, frame)->parent);

		later.first = frame + 1;
		next = leading_one(matches, tree, later, true);
	}
	return next == NO_ID ? FLAME_ROOT : next;
}

static uint32_t step_back(const struct flame_matches *matches, struct flame_tree *tree,
			  uint32_t frame)
{
	uint32_t parent = flame_frame(tree, frame)->parent, last = parent;
	struct flame_range earlier = flame_children(tree, parent);

	if (frame != FLAME_ROOT)
		earlier.end = frame;
	for (uint32_t next; (next = leading_one(matches, tree, earlier, false)) != NO_ID;) {
		last = next;
		earlier = flame_children(tree, last);
	}
	return last;
}

uint32_t flame_matches_next(const struct flame_matches *matches, struct flame_tree *tree,
			    uint32_t frame, bool forward)
{
	if (!matches->weight)
		return NO_ID;
	do
		frame = (forward ? step_forward : step_back)(matches, tree, frame);
	while (!flame_matches_has(matches, tree, frame));
	return frame;
}
