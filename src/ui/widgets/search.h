/* The search line: a cursor follows what is typed. */
#pragma once

#include "ui/app.h"
#include "ui/widgets/line_editor.h"

/* The list must outlive the search. */
void search_open(struct app *app, struct list *list);

struct search {
	struct overlay overlay;
	const struct search_type *type;
	struct line_editor editor;
	bool found;
};

/* For what is not a list. */
struct search_type {
	size_t size;	  /* of its state, which starts with a struct search and is zeroed */
	const char *noun; /* what is looked for: "row" */
	/* Goes to the best match of the text; with direction 1 or -1, to the next one that way. */
	bool (*look)(struct app *app, struct search *search, int direction);
	void (*put_back)(struct app *app, struct search *search); /* as it was before the search */
	void (*free)(struct search *search); /* what it holds besides the search; may be NULL */
};

struct search *search_open_for(struct app *app, const struct search_type *type);
