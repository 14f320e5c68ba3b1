#include "ui/dialogs/suggestions.h"

#include <strings.h>

#include "config/catalog/catalog.h"

#define MOST_TRACE_POINTS 500

void suggestions_init(struct suggestions *suggestions, const struct settings_option *option,
		      const struct settings *settings)
{
	completion_list *found = &suggestions->found;

	*suggestions = (struct suggestions){ 0 };
	if (option->type == SETTING_TRACE_POINT) {
		struct trace_point_scope scope = trace_point_scope_of(option, settings);

		suggestions->completer = completer_new(&scope);
	} else if (option->type == SETTING_SWITCH) {
		vector_push(found, (struct completion){ "true", "On" });
		vector_push(found, (struct completion){ "false", "Off" });
	} else if (option->type == SETTING_OUTPUT_TYPE) {
		vector_push(found, (struct completion){ "file_system", "A numbered file" });
		vector_push(found, (struct completion){ "debug_output", "The debug port" });
	} else if (option->type == SETTING_CATALOG) {
		array_for_each(catalog, builtin_catalogs)
			vector_push(found, (struct completion){ catalog->name, "Built in" });
	}
}

void suggestions_search(struct suggestions *suggestions, const char *typed)
{
	completion_list *found = &suggestions->found;

	suggestions->chosen = 0;
	if (suggestions->completer) {
		completer_search(suggestions->completer, typed, MOST_TRACE_POINTS, found);
		return;
	}
	/* A few values are all shown, whatever is typed. */
	for (size_t i = found->count; i-- > 0;)
		if (!strncasecmp(found->items[i].name, typed, strlen(typed)))
			suggestions->chosen = i;
}

void suggestions_free(struct suggestions *suggestions)
{
	completer_free(suggestions->completer);
	vector_free(&suggestions->found);
}
