#include "profile/tracks/track_views.h"

static const struct track_view *const views[] = {
	&loaded_view, &interrupts_view, &system_calls_view, &counters_view, &native_tasks_view,
};

const struct track_view *track_view_at(size_t index)
{
	return index < ARRAY_SIZE(views) ? views[index] : NULL;
}
