/* The text of a list's cells, and from that, which columns fit and where they go. */
#pragma once

#include "ui/widgets/list.h"

/* Between a function and its `own_caller`. */
#define LIST_CALLER_MARK " ← "

/* What follows a function's name where that alone does not say which it is; else NULL. Free it. */
char *list_cell_mark(const struct table *table, size_t row, int column);

/* Sets `placed` for the list's `rows` and `top`. */
void list_place_columns(struct list *list);
