/* The search line: the list's cursor follows what is typed. */
#pragma once

#include "ui/app.h"

/* The list must outlive the search. */
void search_open(struct app *app, struct list *list);
