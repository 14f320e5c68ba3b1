/* The key table. Keys become named requests; the help and the footer come from the same rows. */
#pragma once

#include "ui/terminal/input.h"

enum request {
	REQUEST_NONE,
	REQUEST_THREADS,
	REQUEST_BINARIES,
	REQUEST_FUNCTIONS,
	REQUEST_CALLS,
	REQUEST_FLAME,
	REQUEST_TRACKS,
	REQUEST_COMPARE,
	REQUEST_OUTPUT,
	REQUEST_UP,
	REQUEST_DOWN,
	REQUEST_PAGE_UP,
	REQUEST_PAGE_DOWN,
	REQUEST_FIRST,
	REQUEST_LAST,
	REQUEST_NEXT_PANE,
	REQUEST_PREVIOUS_PANE,
	REQUEST_ENTER,
	REQUEST_PICK,
	REQUEST_UNDER,
	REQUEST_BACK,
	REQUEST_SEARCH,
	REQUEST_SORT_LEFT,
	REQUEST_SORT_RIGHT,
	REQUEST_INVERT,
	REQUEST_VIEW,
	REQUEST_GROUP,
	REQUEST_THRESHOLD,
	REQUEST_HIDE_IDLE,
	REQUEST_DETAILS,
	REQUEST_SOURCE,
	REQUEST_FOLD,
	REQUEST_PAUSE,
	REQUEST_EARLIER,
	REQUEST_LATER,
	REQUEST_WIDEN,
	REQUEST_NARROW,
	REQUEST_ZOOM_IN,
	REQUEST_ZOOM_OUT,
	REQUEST_NEXT_SPIKE,
	REQUEST_PREVIOUS_SPIKE,
	REQUEST_WHOLE_RUN,
	REQUEST_LIVE,
	REQUEST_TIME_OF_DAY,
	REQUEST_MARK,
	REQUEST_NEXT_MARK,
	REQUEST_BASELINE,
	REQUEST_MEASURE,
	REQUEST_SAMPLERS,
	REQUEST_CLEAR,
	REQUEST_RUN,
	REQUEST_SAVE,
	REQUEST_EXPORT,
	REQUEST_REDRAW,
	REQUEST_HELP,
	REQUEST_QUIT,
	REQUEST_COUNT,
};

struct binding {
	uint32_t keys[4];
	const char *label; /* in the footer */
	/* In the help and the manual. NULL where the row before speaks for both. */
	const char *all_labels, *help;
};

extern const struct binding bindings[REQUEST_COUNT];

enum request keys_request(struct input input);

/* An entry of the footer. A list of them ends with REQUEST_NONE. */
struct hint {
	enum request request;
	const char *text;
};
