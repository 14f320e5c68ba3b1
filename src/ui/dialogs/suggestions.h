/* What the field of a setting offers to complete: trace points, or the setting's few values. */
#pragma once

#include "sampling/trace_points/completion.h"

struct suggestions {
	struct completer *completer; /* for a trace point */
	completion_list found;
	size_t chosen; /* the one that Tab takes */
};

void suggestions_init(struct suggestions *suggestions, const struct settings_option *option,
		      const struct settings *settings);

/* Finds those for the text, and chooses the best. */
void suggestions_search(struct suggestions *suggestions, const char *typed);

void suggestions_free(struct suggestions *suggestions);
