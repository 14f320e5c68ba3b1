/* Completions for a field in which the user types a trace point. */
#pragma once

#include "sampling/trace_points/trace_point.h"

/* Its strings are safe to show, and last as long as the completer. */
struct completion {
	const char *name; /* what to put in the field */
	const char *description;
};

typedef VECTOR(struct completion) completion_list;

/* Gathers the names once, when the field opens; a search then reads no file. */
struct completer *completer_new(const struct trace_point_scope *scope);

/*
 * Replaces the list with up to `most` completions, in any letter case: first the trace point that
 * the text already is, then those that start with it, contain it, or have it in their description.
 * A number gives the event that it stands for in this scope.
 */
void completer_search(const struct completer *completer, const char *typed, size_t most,
		      completion_list *found);

void completer_free(struct completer *completer);
