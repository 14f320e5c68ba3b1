/*
 * `pitop --complete WORD...`, which the shells' completions call, so that they need no tables of
 * their own. The words are those after "pitop", and the last is being typed. The answer's first
 * line is one of these, and the others are lines of struct offers:
 *
 *	words TAB STEM	the word may be STEM, which is typed already, and one of the offers
 *	files TAB STEM	the same, or STEM and the name of a file
 *	command		the words after "--" are another program's
 */
#pragma once

#include "cli/commands/commands.h"

/* `words` ends with NULL. */
void completion_print(char *const *words);
