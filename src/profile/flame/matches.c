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

/* Works out the reach of the names that fit at least so well. */
static void trace(struct flame_matches *matches, const struct flame_tree *tree, enum name_fit least)
{
	const struct call_node *nodes = tree->profile->tree.nodes.items;
	const uint8_t *fits = matches->fits.items;
	size_t count = tree->profile->tree.nodes.count;

	matches->reach.count = 0;
	vector_extend(&matches->reach, count, 0);
	uint64_t *reach = matches->reach.items;

	if (tree->direction == FLAME_FROM_ROOTS) {
		for (size_t node = count - 1; node > ROOT_NODE; node--) {
			if (fits[nodes[node].function] >= least)
				reach[node] = tree->totals.items[node].weight;
			if (reach[node])
				reach[nodes[node].parent] += reach[node];
		}
		return;
	}
	for (size_t node = ROOT_NODE + 1; node < count; node++) {
		uint64_t above = reach[nodes[node].parent];

		reach[node] = above ? above + 1 : fits[nodes[node].function] >= least;
	}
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
	vector_free(&matches->reach);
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

uint64_t flame_matches_under(const struct flame_matches *matches, const struct flame_tree *tree,
			     uint32_t frame)
{
	const struct flame_frame *it = flame_frame(tree, frame);
	uint64_t weight = 0;

	if (tree->direction == FLAME_FROM_ROOTS)
		return matches->reach.items[it->node];
	for (uint32_t i = it->stacks.first; i < it->stacks.end; i++)
		if (matches->reach.items[tree->stacks.items[i].leaf] >= MAX(it->depth, 1))
			weight += tree->stacks.items[i].amount.weight;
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
