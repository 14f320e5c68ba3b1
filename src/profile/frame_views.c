#include "profile/frame_views.h"

#include "profile/history/history.h"
#include "profile/store.h"

/* About a millisecond's work. */
#define STACKS_AT_A_TIME 4096
#define STACKS_FOR_A_KEY (4 * STACKS_AT_A_TIME)

#define SPARE_PART_OF_HISTORY 16

struct frame_view frame_view_shown(const struct profile *profile)
{
	return profile->view;
}

struct frame_view frame_view_wanted(const struct profile *profile)
{
	return profile->wanted_view;
}

bool frame_view_is_awaited(const struct profile *profile)
{
	return profile->view.folds_inlines != profile->wanted_view.folds_inlines ||
	       profile->view.shows_dispatch != profile->wanted_view.shows_dispatch;
}

/* Views that differ in no stack share their tree. */
static struct call_tree *spare_for(struct profile *profile, struct frame_view view)
{
	return &profile->spare_trees[2 * (view.folds_inlines &&
					  profile_has_inlined_calls(profile)) +
				     (view.shows_dispatch && profile->can_hide_frames)];
}

/* The tree that it brings in may lack stacks. */
static void enter(struct profile *profile, struct frame_view view)
{
	SWAP(profile->tree, *spare_for(profile, profile->view));
	SWAP(profile->tree, *spare_for(profile, view));
	profile->view = view;
}

/* Returns whether its tree is whole. */
static bool grow(struct profile *profile, struct frame_view view, size_t most_stacks)
{
	struct frame_view shown = profile->view;

	enter(profile, view);
	bool is_whole = tree_growth_advance(profile, most_stacks);

	enter(profile, shown);
	return is_whole;
}

static bool has_room_for_spares(const struct profile *profile)
{
	size_t spares = (1U << (profile_has_inlined_calls(profile) + profile->can_hide_frames)) - 1;

	return profile->finished || !profile->history_budget ||
	       spares * call_tree_size(&profile->tree) <=
		       profile->history_budget / SPARE_PART_OF_HISTORY;
}

void frame_views_drop_spares(struct profile *profile)
{
	array_for_each(spare, profile->spare_trees)
		call_tree_free(spare);
}

/* A draft is made from the tree that is shown, so that one must stay until it is in place. */
static void approach_wanted(struct profile *profile, size_t most_stacks)
{
	bool shares_tree =
		spare_for(profile, profile->wanted_view) == spare_for(profile, profile->view);

	if (!frame_view_is_awaited(profile) || (profile->is_coarsening && !shares_tree) ||
	    !grow(profile, profile->wanted_view, most_stacks))
		return;
	enter(profile, profile->wanted_view);
	profile->revision += profile->revision > 0;
}

void frame_view_set(struct profile *profile, struct frame_view view)
{
	history_finish_coarsening(profile);
	profile->wanted_view = view;
	approach_wanted(profile, SIZE_MAX);
}

void frame_view_ask(struct profile *profile, struct frame_view view)
{
	profile->wanted_view = view;
	approach_wanted(profile, STACKS_FOR_A_KEY);
}

bool frame_views_prepare(struct profile *profile)
{
	struct frame_view by_inlines = profile->view, by_dispatch = profile->view;

	if (profile->is_coarsening)
		return true;
	if (frame_view_is_awaited(profile)) {
		approach_wanted(profile, STACKS_AT_A_TIME);
		return false;
	}
	if (!has_room_for_spares(profile)) {
		frame_views_drop_spares(profile);
		return true;
	}
	by_inlines.folds_inlines ^= true;
	by_dispatch.shows_dispatch ^= true;
	return grow(profile, by_inlines, STACKS_AT_A_TIME) &&
	       grow(profile, by_dispatch, STACKS_AT_A_TIME);
}
