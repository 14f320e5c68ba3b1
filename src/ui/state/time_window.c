#include "ui/state/time_window.h"

#include "profile/query/timeline.h"

#define USUAL_LENGTH (5 * NS_PER_SECOND)
#define SHORTEST_INTERVAL (10 * NS_PER_MS)
#define SHORTEST_VIEW (200 * NS_PER_MS)
#define STEPS_PER_INTERVAL 4

void time_window_init(struct time_window *window)
{
	*window = (struct time_window){ .length = USUAL_LENGTH, .columns = 1 };
}

/* Of this length, or the limit if that is less; starting at `from`, or as near as fits. */
static struct interval placed(int64_t from, uint64_t length, uint64_t limit)
{
	length = MIN(length, limit);
	uint64_t start = MIN((uint64_t)MAX(from, 0), limit - length);

	return (struct interval){ start, start + length };
}

uint64_t time_window_middle(const struct time_window *window)
{
	return window->interval.from + interval_length(window->interval) / 2;
}

static struct interval around(uint64_t time, uint64_t length, uint64_t limit)
{
	return placed((int64_t)time - (int64_t)(length / 2), length, limit);
}

/* A growing run is rescaled seldom, and in whole slices, so that its picture holds still. */
static uint64_t whole_view_length(const struct time_window *window)
{
	uint64_t slices = 1, per_slice = window->columns * TIMELINE_SLICE;

	if (!window->live)
		return MAX(window->end, 1);
	while (slices * per_slice < window->end)
		slices += MAX(slices / 2, 1);
	return slices * per_slice;
}

static void place_view(struct time_window *window)
{
	uint64_t whole = whole_view_length(window), from = window->view.from;
	struct interval interval = window->interval;

	if (!window->zoom || window->zoom >= whole) {
		window->zoom = 0;
		window->view = (struct interval){ 0, whole };
		return;
	}
	from = MIN(from, interval.from);
	if (interval.to > from + window->zoom)
		from = interval.to - window->zoom;
	window->view = placed((int64_t)from, window->zoom, whole);
}

static void settle(struct time_window *window)
{
	if (window->mode == TIME_FOLLOWING && !window->live)
		window->mode = TIME_WHOLE;
	if (window->mode == TIME_FOLLOWING)
		window->interval = placed(INT64_MAX, window->length, window->edge);
	if (window->mode == TIME_WHOLE)
		window->interval = (struct interval){ 0, window->end };
	if (window->mode == TIME_WHOLE || interval_length(window->interval) > window->zoom)
		window->zoom = 0;
	place_view(window);
}

void time_window_update(struct time_window *window, uint64_t end, uint64_t edge, bool live,
			int columns)
{
	window->end = end;
	window->edge = MIN(edge, end);
	window->live = live;
	window->columns = MAX(columns, 1);
	settle(window);
}

static void fix(struct time_window *window, struct interval interval)
{
	if (window->mode != TIME_FIXED)
		window->resume = window->mode;
	window->mode = TIME_FIXED;
	window->interval = interval;
}

void time_window_select(struct time_window *window, struct interval interval)
{
	uint64_t length = MIN(interval.to, window->end) - MIN(interval.from, window->end);

	fix(window, placed((int64_t)interval.from, MAX(length, SHORTEST_INTERVAL), window->end));
	settle(window);
}

/* An interval that is the whole run cannot move, so moving starts from a part of it. */
static uint64_t movable_length(const struct time_window *window)
{
	uint64_t length = interval_length(window->interval);

	if (length < window->end)
		return length;
	return MAX(MIN(window->length, window->end / 2), SHORTEST_INTERVAL);
}

void time_window_centre(struct time_window *window, uint64_t time)
{
	fix(window, around(time, movable_length(window), window->end));
	settle(window);
}

static void move(struct time_window *window, int direction)
{
	uint64_t length = movable_length(window);
	int64_t step = (int64_t)MAX(length / STEPS_PER_INTERVAL,
				    MIN(length, interval_length(window->view) / window->columns));
	int64_t from = (int64_t)window->interval.from + direction * step;

	/* From the whole run, each key starts at the end that it leads away from. */
	if (length != interval_length(window->interval))
		from = direction > 0 ? 0 :
				       (int64_t)(window->end - length) - (window->live ? step : 0);
	fix(window, placed(from, length, window->end));
}

/* Lengths go by 1, 2, 5, 10 and so on. */
static uint64_t next_length(uint64_t length, bool longer)
{
	static const uint64_t factors[] = { 1, 2, 5 };
	uint64_t below = SHORTEST_INTERVAL;

	for (uint64_t power = SHORTEST_INTERVAL;; power *= 10) {
		array_for_each(factor, factors) {
			uint64_t rung = power * *factor;

			if (longer ? rung > length : rung >= length)
				return longer ? rung : below;
			below = rung;
		}
	}
}

static void set_length(struct time_window *window, uint64_t length)
{
	if (window->mode == TIME_WHOLE && length >= window->end)
		return;
	if (window->mode == TIME_WHOLE && window->live)
		window->mode = TIME_FOLLOWING;
	if (window->mode == TIME_FOLLOWING)
		window->length = length;
	else
		fix(window, around(time_window_middle(window), length, window->end));
}

static void resize(struct time_window *window, bool longer)
{
	uint64_t length = interval_length(window->interval);

	if (longer && window->mode == TIME_FOLLOWING)
		length = MIN(window->length, MAX(2 * window->end, USUAL_LENGTH));
	set_length(window, next_length(length, longer));
}

static void zoom(struct time_window *window, bool in)
{
	uint64_t length = interval_length(window->view);

	if (!in && !window->zoom)
		return;
	length = in ? MAX(length / 2, SHORTEST_VIEW) : length * 2;
	if ((window->mode == TIME_FOLLOWING ? window->length : interval_length(window->interval)) >
		    length ||
	    window->mode == TIME_WHOLE)
		set_length(window, MIN(length, window->end) / 2);
	settle(window);
	window->zoom = length;
	window->view = around(time_window_middle(window), length, whole_view_length(window));
}

static void go_live(struct time_window *window)
{
	window->mode = TIME_FOLLOWING;
	window->zoom = 0;
}

bool time_window_request(struct time_window *window, enum request request)
{
	if (request == REQUEST_PAUSE && window->mode == TIME_FIXED)
		window->mode = window->resume;
	else if (request == REQUEST_PAUSE)
		fix(window, window->interval);
	else if (request == REQUEST_EARLIER || request == REQUEST_LATER)
		move(window, request == REQUEST_LATER ? 1 : -1);
	else if (request == REQUEST_WIDEN || request == REQUEST_NARROW)
		resize(window, request == REQUEST_WIDEN);
	else if (request == REQUEST_ZOOM_IN || request == REQUEST_ZOOM_OUT)
		zoom(window, request == REQUEST_ZOOM_IN);
	else if (request == REQUEST_WHOLE_RUN)
		window->mode = TIME_WHOLE;
	else if (request == REQUEST_LIVE)
		go_live(window);
	else if (request == REQUEST_TIME_OF_DAY)
		window->time_of_day = !window->time_of_day;
	else
		return false;
	settle(window);
	return true;
}
