/* A dialog that is a list of things to choose from. It moves and searches as the panes do. */
#pragma once

#include "config/settings.h"
#include "ui/app.h"

/* Texts are copied, and may be NULL but for the name. */
struct menu_row {
	uint64_t key;
	const char *name, *value, *mark;
	enum style value_style, mark_style;
	bool starts_group; /* a line is drawn above it, where there is room */
};

struct menu;

struct menu_type {
	size_t size; /* of its state, which starts with a struct menu and is zeroed */
	/* Adds the rows and may set the status. Called for each frame, so it must be quick. */
	void (*fill)(struct app *app, struct menu *menu);
	/* It may close the menu. */
	void (*choose)(struct app *app, struct menu *menu, uint64_t key);

	/* The rest may be left out. */
	char *(*explain)(struct app *app, struct menu *menu,
			 uint64_t key); /* the caller frees it */
	int explanation_rows;
	bool (*request)(struct app *app, struct menu *menu, enum request request);
	void (*free)(struct menu *menu); /* what it holds besides the menu */
	int popup_width;		 /* with this, it leaves the menu under it in sight */
	const char *when_empty;
};

struct menu {
	struct overlay overlay;
	const struct menu_type *type;
	sampler_id sampler; /* what it is about */
	/* A line above the rows, or NULL. The menu frees them. */
	char *status, *status_detail;
	enum style status_style;

	struct list list;
	struct table filling;
	VECTOR(struct menu_row) rows; /* with their texts in the list's table */
	int rule_y;		      /* where the line between groups was drawn, or -1 */
	bool searching;
};

struct menu *menu_open(struct app *app, const struct menu_type *type, sampler_id sampler,
		       const char *title);

void menu_add(struct menu *menu, struct menu_row row);
