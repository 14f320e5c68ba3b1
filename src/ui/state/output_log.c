#include "ui/state/output_log.h"

#define KEPT_LINES 5000UL
#define TAB_WIDTH 8
#define ESCAPE '\033'

static char *unfinished_line(const struct output_log *log)
{
	return text_make_safe(text_format("%.*s", (int)log->length, log->unfinished));
}

static void finish_line(struct output_log *log)
{
	vector_push(&log->lines, unfinished_line(log));
	log->length = 0;
	if (log->lines.count < 2 * KEPT_LINES)
		return;
	for (size_t i = 0; i < KEPT_LINES; i++) {
		free(log->lines.items[i]);
		log->lines.items[i] = log->lines.items[KEPT_LINES + i];
	}
	log->lines.count = KEPT_LINES;
	log->dropped += KEPT_LINES;
}

static void put(struct output_log *log, char byte)
{
	if (log->length == sizeof(log->unfinished))
		finish_line(log);
	log->unfinished[log->length++] = byte;
}

static enum output_state add_text(struct output_log *log, char byte)
{
	if (byte == '\r')
		return OUTPUT_AFTER_RETURN;
	/* A progress line writes over itself. */
	if (log->state == OUTPUT_AFTER_RETURN && byte != '\n')
		log->length = 0;
	if (byte == ESCAPE)
		return OUTPUT_ESCAPE;
	if (byte == '\n')
		finish_line(log);
	else if (byte == '\b' && log->length)
		log->length--;
	else if (byte == '\t')
		for (size_t spaces = TAB_WIDTH - log->length % TAB_WIDTH; spaces; spaces--)
			put(log, ' ');
	else if ((unsigned char)byte >= ' ')
		put(log, byte);
	return OUTPUT_TEXT;
}

static enum output_state add_byte(struct output_log *log, char byte)
{
	/* A line's end closes any sequence, so that binary output cannot hide what follows. */
	if (log->state == OUTPUT_TEXT || log->state == OUTPUT_AFTER_RETURN || byte == '\n')
		return add_text(log, byte);
	if (byte == ESCAPE)
		return OUTPUT_ESCAPE;
	if (log->state == OUTPUT_STRING)
		return byte == '\a' ? OUTPUT_TEXT : OUTPUT_STRING;
	if (log->state == OUTPUT_SEQUENCE)
		return byte >= '@' && byte <= '~' ? OUTPUT_TEXT : OUTPUT_SEQUENCE;
	if (byte == '[')
		return OUTPUT_SEQUENCE;
	if (byte == ']' || byte == 'P')
		return OUTPUT_STRING;
	return byte >= ' ' && byte <= '/' ? OUTPUT_ESCAPE : OUTPUT_TEXT;
}

void output_log_add(struct output_log *log, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		log->state = add_byte(log, bytes[i]);
}

void output_log_add_gap(struct output_log *log, uint64_t size)
{
	AUTO_FREE char *note = text_format("%s[pitop: %s not kept]\n", log->length ? "\n" : "",
					   text_counted(size, "byte").text);

	log->state = OUTPUT_TEXT;
	output_log_add(log, note, strlen(note));
}

size_t output_log_count(const struct output_log *log)
{
	return log->lines.count + (log->length > 0);
}

char *output_log_line(const struct output_log *log, size_t index)
{
	return index < log->lines.count ? text_copy(log->lines.items[index]) : unfinished_line(log);
}

void output_log_free(struct output_log *log)
{
	text_list_free(&log->lines);
}
