#include <criterion/criterion.h>

#include "base/wrap.h"

static void assert_wraps(const char *text, int width, const char *expected)
{
	AUTO_TEXT_LIST text_list lines = { 0 };
	AUTO_FREE char *joined = NULL;

	wrap_text(text, width, &lines);
	vector_for_each(line, &lines)
		text_append(&joined, "%s|", *line);
	cr_assert_str_eq(joined, expected);
}

Test(wrap, breaks_at_spaces_and_inside_only_long_words)
{
	assert_wraps("one two three", 7, "one two|three|");
	assert_wraps("a /very/long/path", 8, "a|/very/lo|ng/path|");
	assert_wraps("one\n\ntwo\033", 20, "one||two?|");
	assert_wraps("ab", 0, "a|b|");
}
