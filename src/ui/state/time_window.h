/* Which stretch of the run the timeline shows, and which interval of that the tables do. */
#pragma once

#include "profile/interval.h"
#include "ui/keys.h"

enum time_mode {
	TIME_FOLLOWING, /* the last few seconds */
	TIME_WHOLE,
	TIME_FIXED,
};

struct time_window {
	enum time_mode mode;
	enum time_mode resume; /* what a pause interrupted */
	uint64_t length;       /* of the interval while following */
	uint64_t zoom;	       /* the length of the view; 0 shows everything */
	bool time_of_day;

	/* As of the last update. */
	uint64_t end;  /* of the run */
	uint64_t edge; /* of what was sampled */
	bool live;
	int columns;

	struct interval interval, view;
};

void time_window_init(struct time_window *window);

/* Follows the run as it grows. When it ends, a window that was following takes all of it. */
void time_window_update(struct time_window *window, uint64_t end, uint64_t edge, bool live,
			int columns);

/* Returns false for a request that is not about moving in time. */
bool time_window_request(struct time_window *window, enum request request);

/* Fixes the interval, as far as it lies in the run; or moves it to have its middle at the time. */
void time_window_select(struct time_window *window, struct interval interval);
void time_window_centre(struct time_window *window, uint64_t time);

/* Of the interval. */
uint64_t time_window_middle(const struct time_window *window);
