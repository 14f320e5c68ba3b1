/* Where the Flame screen's cursor and zoom are, from one tree to the next. */
#include "ui/screens/flame/flame.h"

/* Whether the frame is the zoom's, or above or under it. */
static bool is_in_sight(const struct flame_screen *flame, uint32_t frame)
{
	return flame_is_within(&flame->tree, frame, flame->zoom) ||
	       flame_is_within(&flame->tree, flame->zoom, frame);
}

void flame_zoom_out(struct flame_screen *flame)
{
	id_vector *earlier = &flame->earlier_zooms;

	flame->zoom_path.count = earlier->count ? earlier->items[--earlier->count] : 0;
	flame->zoom = flame_follow(&flame->tree, &flame->zoom_path, flame->zoom_path.count);
}

void flame_find_places(struct flame_screen *flame)
{
	flame->zoom = flame_follow(&flame->tree, &flame->zoom_path, flame->zoom_path.count);
	flame->cursor = flame_follow(&flame->tree, &flame->cursor_path, flame->cursor_depth);
	/* The cursor may have gone elsewhere while the zoom's frame had no samples. */
	while (!is_in_sight(flame, flame->cursor))
		flame_zoom_out(flame);
}

void flame_move_to(struct flame_screen *flame, uint32_t frame)
{
	size_t depth = flame_frame(&flame->tree, frame)->depth;

	if (flame_follow(&flame->tree, &flame->cursor_path, depth) != frame)
		flame_path_of(&flame->tree, frame, &flame->cursor_path);
	flame->cursor_depth = depth;
	flame_find_places(flame);
}

void flame_zoom_in(struct flame_screen *flame)
{
	id_vector *earlier = &flame->earlier_zooms;
	size_t depth = flame_frame(&flame->tree, flame->cursor)->depth;

	/* The path may go on to frames that this interval lacks. */
	vector_push(earlier, flame_frame(&flame->tree, flame->zoom)->depth);
	while (earlier->count && *vector_last(earlier) >= depth)
		earlier->count--;
	flame_path_of(&flame->tree, flame->cursor, &flame->zoom_path);
	flame->zoom = flame->cursor;
	flame_move_to(flame, flame->cursor);
}
