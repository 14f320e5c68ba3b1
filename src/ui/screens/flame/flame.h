/* What the parts of the Flame screen share: the graph, the outline and the search. */
#pragma once

#include "profile/flame/matches.h"
#include "ui/screens/screens.h"

/* A frame of the graph; or crumbs: the children of one that are too narrow to draw. */
struct flame_box {
	uint32_t frame;
	int x, width;
	uint32_t crumbs; /* how many, from `frame` on; or 0 */
};

struct flame_graph {
	VECTOR(struct flame_box) boxes; /* by depth, then from the left */
	uint32_t top;			/* the depth of the first row */
	id_vector binaries;		/* in the order in which they got their colours */
};

struct flame_outline {
	id_vector rows; /* frames */
	size_t cursor, top;
	struct map64 opened; /* by a frame's key: whether the user opened it or closed it */
};

struct flame_view;

struct flame_screen {
	struct screen screen;
	const struct flame_view *view;
	enum flame_direction direction;
	struct flame_tree tree;

	/* The paths are what the user chose, and outlast data that lacks their frames. */
	id_vector cursor_path, zoom_path;
	size_t cursor_depth;	 /* the path goes on to where the cursor has come up from */
	id_vector earlier_zooms; /* depths in the zoom's path */
	uint32_t cursor, zoom;

	char *search; /* or NULL */
	struct flame_matches matches;

	struct rect rows; /* where the view was last drawn */
	struct flame_graph graph;
	struct flame_outline outline;
};

/* A way to show the tree. */
struct flame_view {
	const char *title;
	/* Draws in the area, and may write on the frame's lower border. */
	void (*draw)(struct app *app, struct flame_screen *flame, struct rect area,
		     struct pen border);
	/* Moves the cursor. Returns false for other requests. */
	bool (*request)(struct flame_screen *flame, enum request request);
	uint32_t (*frame_at)(const struct flame_screen *flame, int x, int y); /* or NO_ID */
	const struct hint *hints;
};

extern const struct flame_view flame_graph_view, flame_outline_view;

static inline struct flame_screen *flame_of(struct screen *screen)
{
	return container_of(screen, struct flame_screen, screen);
}

/* In cursor.c. The zoom widens where it must, to keep the cursor in sight. */
void flame_move_to(struct flame_screen *flame, uint32_t frame);
void flame_zoom_in(struct flame_screen *flame);
void flame_zoom_out(struct flame_screen *flame);

/* Finds the cursor's and the zoom's frames by their paths. */
void flame_find_places(struct flame_screen *flame);

/* A frame's function as the screen names it. The caller frees it. */
char *flame_name(const struct app *app, const struct flame_screen *flame, uint32_t frame);
char *flame_name_within(const struct app *app, const struct flame_screen *flame, uint32_t frame,
			int width);

static inline bool flame_is_match(const struct flame_screen *flame, uint32_t frame)
{
	return flame->search && flame_matches_has(&flame->matches, &flame->tree, frame);
}

/* In outline.c: the rows that the outline shows. */
struct table flame_outline_table(const struct app *app, struct screen *screen);

/* In search.c. */
void flame_search_open(struct app *app, struct flame_screen *flame);
void flame_search_set(struct flame_screen *flame, const char *text);
