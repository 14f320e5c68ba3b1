#include "profile/tracks/track_views.h"

static const struct track_view *const views[] = {
	&loaded_view,	  &memory_view,	    &system_memory_view, &stack_memory_view,
	&priorities_view, &interrupts_view, &system_calls_view,	 &counters_view,
	&input_view,	  &power_view,	    &gpu_view,		 &native_tasks_view,
};

const struct track_view *track_view_at(size_t index)
{
	return index < ARRAY_SIZE(views) ? views[index] : NULL;
}
