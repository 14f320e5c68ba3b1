#include "base/wrap.h"

/* The end of the first line. It is past at least one character, so that wrapping always ends. */
static const char *line_end(const char *text, int width)
{
	const char *at = text, *last_space = NULL;

	for (int used = 0; *at;) {
		const char *start = at;

		if (*at == ' ' && at > text)
			last_space = at;
		used += text_character_width(text_next_character(&at));
		if (used > width && start > text)
			return last_space ?: start;
	}
	return at;
}

void wrap_text(const char *text, int width, text_list *lines)
{
	AUTO_FREE char *copy = text_copy(text);

	for (char *rest = copy, *paragraph; (paragraph = strsep(&rest, "\n"));) {
		const char *at = text_make_safe(paragraph);

		do {
			const char *end = line_end(at, width);

			vector_push(lines, text_format("%.*s", (int)(end - at), at));
			at = end + strspn(end, " ");
		} while (*at);
	}
}
