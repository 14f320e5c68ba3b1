/* The top line: the target, what the session is doing, and how well. */
#pragma once

#include "ui/app.h"

void header_draw(const struct app *app, struct rect area);
