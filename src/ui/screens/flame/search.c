/* Searching the Flame screen. The matches stay lit after the search line has closed. */
#include "ui/widgets/search.h"

#include "ui/screens/flame/flame.h"

/* With the places that the cursor and the zoom go back to. */
struct flame_search {
	struct search search;
	struct flame_screen *flame;
	id_vector cursor_path, zoom_path, earlier_zooms;
};

static void copy_ids(id_vector *to, const id_vector *from)
{
	to->count = 0;
	vector_append(to, from->items, from->count);
}

void flame_search_set(struct flame_screen *flame, const char *text)
{
	char *before = flame->search;

	flame->search = text && *text ? text_copy(text) : NULL;
	free(before);
	if (flame->search)
		flame_matches_find(&flame->matches, &flame->tree, flame->search);
}

static void put_back(UNUSED struct app *app, struct search *search)
{
	struct flame_search *self = container_of(search, struct flame_search, search);
	struct flame_screen *flame = self->flame;

	flame_search_set(flame, NULL);
	copy_ids(&flame->cursor_path, &self->cursor_path);
	copy_ids(&flame->zoom_path, &self->zoom_path);
	copy_ids(&flame->earlier_zooms, &self->earlier_zooms);
	flame->cursor_depth = flame->cursor_path.count;
	flame_find_places(flame);
}

/* In the zoom if there is one, so that a search does not undo it. */
static uint32_t best_match(struct flame_screen *flame)
{
	return flame_matches_best(&flame->matches, &flame->tree,
				  flame_matches_under(&flame->matches, &flame->tree, flame->zoom) ?
					  flame->zoom :
					  FLAME_ROOT);
}

static bool look(struct app *app, struct search *search, int direction)
{
	struct flame_screen *flame = container_of(search, struct flame_search, search)->flame;

	if (!direction) {
		put_back(app, search);
		flame_search_set(flame, search->editor.text);
	}
	uint32_t frame = direction ? flame_matches_next(&flame->matches, &flame->tree,
							flame->cursor, direction > 0) :
				     best_match(flame);

	if (frame != NO_ID)
		flame_move_to(flame, frame);
	/* The outline has no rows above the zoom. */
	while (!flame_is_within(&flame->tree, flame->cursor, flame->zoom) && frame != NO_ID)
		flame_zoom_out(flame);
	return frame != NO_ID;
}

static void free_search(struct search *search)
{
	struct flame_search *self = container_of(search, struct flame_search, search);

	vector_free(&self->cursor_path);
	vector_free(&self->zoom_path);
	vector_free(&self->earlier_zooms);
}

void flame_search_open(struct app *app, struct flame_screen *flame)
{
	static const struct search_type type = { sizeof(struct flame_search), "frame", look,
						 put_back, free_search };
	struct flame_search *self =
		container_of(search_open_for(app, &type), struct flame_search, search);

	self->flame = flame;
	flame_path_of(&flame->tree, flame->cursor, &self->cursor_path);
	copy_ids(&self->zoom_path, &flame->zoom_path);
	copy_ids(&self->earlier_zooms, &flame->earlier_zooms);
}
