#include "profile/tracks/track_views.h"

static const struct track_view *const views[] = {
	&loaded_view,
};

const struct track_view *track_view_at(size_t index)
{
	return index < ARRAY_SIZE(views) ? views[index] : NULL;
}
