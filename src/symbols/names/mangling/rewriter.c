#include "symbols/names/mangling/rewriter.h"

#include "base/text.h"

#define DEEPEST 256

/* Each substitution can double a name. */
#define MOST_TEXT (1 << 20)

#define BASE_36 DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

void rewriter_fail(struct rewriter *rewriter)
{
	rewriter->failed = true;
	rewriter->at = "";
}

void rewriter_descend(struct rewriter *rewriter, void (*rule)(struct rewriter *))
{
	if (rewriter->depth == DEEPEST || !*rewriter->at) {
		rewriter_fail(rewriter);
		return;
	}
	rewriter->depth++;
	rule(rewriter);
	rewriter->depth--;
}

static void append(struct rewriter *rewriter, rewriter_text *text, const char *from, size_t count)
{
	if (text->count + count > MOST_TEXT)
		rewriter_fail(rewriter);
	if (rewriter->failed || !count)
		return;
	vector_append(text, from, count);
}

void rewriter_put(struct rewriter *rewriter, const char *text)
{
	append(rewriter, &rewriter->copy, text, strlen(text));
}

bool rewriter_sees(const struct rewriter *rewriter, const char *characters)
{
	return *rewriter->at && strchr(characters, *rewriter->at);
}

bool rewriter_skip(struct rewriter *rewriter, const char *text)
{
	bool found = text_starts_with(rewriter->at, text);

	rewriter->at += found ? strlen(text) : 0;
	return found;
}

bool rewriter_take(struct rewriter *rewriter, const char *text)
{
	bool found = rewriter_skip(rewriter, text);

	if (found)
		rewriter_put(rewriter, text);
	return found;
}

void rewriter_take_count(struct rewriter *rewriter, size_t count)
{
	if (strnlen(rewriter->at, count) < count) {
		rewriter_fail(rewriter);
		return;
	}
	rewriter->at += count;
	append(rewriter, &rewriter->copy, rewriter->at - count, count);
}

void rewriter_take_through(struct rewriter *rewriter, char last)
{
	rewriter_take_count(rewriter, strchrnul(rewriter->at, last) - rewriter->at + 1);
}

void rewriter_take_digits(struct rewriter *rewriter)
{
	rewriter_take_count(rewriter, strspn(rewriter->at, DIGITS));
}

void rewriter_identifier(struct rewriter *rewriter)
{
	size_t length = rewriter_sees(rewriter, DIGITS) ? strtoul(rewriter->at, NULL, 10) : 0;

	if (!length)
		rewriter_fail(rewriter);
	rewriter_take_digits(rewriter);
	rewriter_take_count(rewriter, MIN(length, MOST_TEXT));
}

void rewriter_list(struct rewriter *rewriter, void (*rule)(struct rewriter *), const char *end)
{
	while (!rewriter->failed && !rewriter_take(rewriter, end))
		rule(rewriter);
}

void rewriter_leave_out(struct rewriter *rewriter, void (*rule)(struct rewriter *))
{
	size_t start = rewriter->copy.count;

	rewriter_descend(rewriter, rule);
	rewriter->copy.count = start;
}

void rewriter_add_part(struct rewriter *rewriter, size_t start, bool is_path)
{
	struct name_part part = { rewriter->part_texts.count, rewriter->copy.count - start,
				  is_path };

	append(rewriter, &rewriter->part_texts, rewriter->copy.items + start, part.length);
	vector_push(&rewriter->parts, part);
}

const struct name_part *rewriter_next_part(const struct rewriter *rewriter)
{
	if (*rewriter->at != 'S')
		return NULL;
	const char *number = rewriter->at + 1;
	size_t digits = strspn(number, BASE_36);
	size_t index = digits ? MIN(strtoul(number, NULL, 36), MOST_TEXT) + 1 : 0;

	return number[digits] == '_' && index < rewriter->parts.count ?
		       &rewriter->parts.items[index] :
		       NULL;
}

void rewriter_substitute(struct rewriter *rewriter)
{
	const struct name_part *part = rewriter_next_part(rewriter);

	if (part) {
		rewriter->at = strchr(rewriter->at, '_') + 1;
		append(rewriter, &rewriter->copy, rewriter->part_texts.items + part->start,
		       part->length);
	} else if (islower(rewriter->at[1])) {
		rewriter_take_count(rewriter, 2);
	} else {
		rewriter_fail(rewriter);
	}
}
