/*
 * Which frames the tables show. Each view has a call tree of its own. The trees of other views are
 * grown a little at a time, so that no key waits.
 */
#pragma once

#include "profile/profile.h"

struct frame_view {
	bool folds_inlines;  /* inlined functions are charged to those that hold them */
	bool shows_dispatch; /* and allocators */
};

/* The one that queries see. A new profile has the zeroed one. */
struct frame_view frame_view_shown(const struct profile *profile);

/* The one that was last asked for. */
struct frame_view frame_view_wanted(const struct profile *profile);

/* Whether those two differ. */
bool frame_view_is_awaited(const struct profile *profile);

/* Shows the view now, however long that takes. */
void frame_view_set(struct profile *profile, struct frame_view view);

/* Shows it now if that takes a few milliseconds. If not, frame_views_prepare() will. */
void frame_view_ask(struct profile *profile, struct frame_view view);

/*
 * Does about a millisecond's work on the awaited view, and shows it if it is whole, which counts as
 * a batch. With none awaited it works on those that are one switch away, and nothing that queries
 * hold changes. Returns whether there is no more to do until the next batch or coarsening has
 * ended.
 */
bool frame_views_prepare(struct profile *profile);
