#include "ui/widgets/line_editor.h"

#include "base/text.h"

#define CONTROL KEY_CODE_CONTROL

void line_editor_set(struct line_editor *editor, const char *text)
{
	text_set(editor->text, sizeof(editor->text), text);
	editor->caret = strlen(editor->text);
}

static size_t character_before(const char *text, size_t at)
{
	while (at && (text[--at] & 0xc0) == 0x80)
		continue;
	return at;
}

static size_t character_after(const char *text, size_t at)
{
	const char *next = text + at;

	if (*next)
		text_next_character(&next);
	return next - text;
}

/* Paths and trace points are words with these between them. */
static size_t word_before(const char *text, size_t at)
{
	static const char separators[] = " /:,";

	while (at && strchr(separators, text[at - 1]))
		at--;
	while (at && !strchr(separators, text[at - 1]))
		at--;
	return at;
}

static bool cut(struct line_editor *editor, size_t from, size_t to)
{
	memmove(editor->text + from, editor->text + to, strlen(editor->text + to) + 1);
	editor->caret = from;
	return to > from;
}

static bool insert(struct line_editor *editor, wchar_t character)
{
	char bytes[MB_LEN_MAX], *at = editor->text + editor->caret;
	size_t size = wcrtomb(bytes, character, &(mbstate_t){ 0 });

	if (size == (size_t)-1 || strlen(editor->text) + size >= sizeof(editor->text))
		return false;
	memmove(at + size, at, strlen(at) + 1);
	memcpy(at, bytes, size);
	editor->caret += size;
	return true;
}

bool line_editor_input(struct line_editor *editor, struct input input)
{
	const char *text = editor->text;
	size_t caret = editor->caret, end = strlen(text);

	switch (input.key) {
	case KEY_CODE_LEFT:
	case CONTROL('b'):
		editor->caret = character_before(text, caret);
		return false;
	case KEY_CODE_RIGHT:
	case CONTROL('f'):
		editor->caret = character_after(text, caret);
		return false;
	case KEY_CODE_HOME:
	case CONTROL('a'):
		editor->caret = 0;
		return false;
	case KEY_CODE_END:
	case CONTROL('e'):
		editor->caret = end;
		return false;
	case KEY_CODE_BACKSPACE:
		return cut(editor, character_before(text, caret), caret);
	case KEY_CODE_DELETE:
	case CONTROL('d'):
		return cut(editor, caret, character_after(text, caret));
	case CONTROL('w'):
		return cut(editor, word_before(text, caret), caret);
	case CONTROL('k'):
		return cut(editor, caret, end);
	case CONTROL('u'):
		return cut(editor, 0, end);
	default:
		return input_is_character(input) && insert(editor, (wchar_t)input.key);
	}
}

void line_editor_draw(const struct line_editor *editor, struct canvas *canvas, struct rect area,
		      enum style style)
{
	struct pen pen = canvas_pen(canvas, area, 0);
	const char *text = editor->text;
	size_t first = editor->caret;
	int before_caret = 0;

	/* As much as fits before the caret, which needs a column of its own. */
	while (first) {
		const char *previous = text + character_before(text, first), *next = previous;
		int width = text_character_width(text_next_character(&next));

		if (before_caret + width >= area.width)
			break;
		before_caret += width;
		first = previous - text;
	}
	if (pen.x >= pen.right)
		return;
	canvas->caret_x = pen.x + before_caret;
	canvas->caret_y = pen.y;
	pen_text(&pen, style, text + first);
}
