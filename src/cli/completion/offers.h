/*
 * What could stand in the word that is being typed at a shell. The values are pitop's own tables.
 */
#pragma once

#include "cli/arguments.h"

struct offers {
	const char *typed; /* the rest of the word, past what stays as it is: "--view=", "gpp," */
	bool files;	   /* the shell is to add the names of files */
	text_list lines;   /* a word, a tab, and what the word means */
};

/* Adds the word if it begins with what was typed. Only the first sentence of `about` is kept. */
void offers_add(struct offers *offers, const char *word, const char *about);

/* The values of an option. For --format, those of a table. */
void offers_add_values(struct offers *offers, enum flag flag);

void offers_add_setting_keys(struct offers *offers, const char *suffix);
void offers_add_setting_values(struct offers *offers, const char *key);
void offers_add_trace_points(struct offers *offers);
