/* Breaks prose into lines. */
#pragma once

#include "base/text.h"

/*
 * Adds the lines of a text, each safe to show and at most `width` columns wide. They break at
 * newlines and spaces, and inside a word only where it is wider than a whole line.
 */
void wrap_text(const char *text, int width, text_list *lines);
