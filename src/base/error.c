#include "base/error.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static struct error *with_message(char *message)
{
	struct error *error = memory_new(struct error);

	error->message = message;
	return error;
}

static struct error *join(struct error *error, const char *left, const char *middle,
			  const char *right)
{
	char *message = text_format("%s%s%s", left, middle, right);

	free(error->message);
	error->message = message;
	return error;
}

struct error *error_new(const char *format, ...)
{
	return with_message(TEXT_FORMAT_ARGUMENTS(format));
}

struct error *error_usage(const char *format, ...)
{
	struct error *error = with_message(TEXT_FORMAT_ARGUMENTS(format));

	error->usage = true;
	return error;
}

struct error *error_system(int code, const char *format, ...)
{
	struct error *error = with_message(TEXT_FORMAT_ARGUMENTS(format));

	error->system_code = code;
	return join(error, error->message, ": ", strerror(code));
}

struct error *error_wrap(struct error *error, const char *format, ...)
{
	if (!error)
		return NULL;
	AUTO_FREE char *context = TEXT_FORMAT_ARGUMENTS(format);

	return join(error, context, ": ", error->message);
}

struct error *error_append(struct error *error, const char *format, ...)
{
	if (!error)
		return NULL;
	AUTO_FREE char *more = TEXT_FORMAT_ARGUMENTS(format);

	return join(error, error->message, "", more);
}

struct error *error_first(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error_free(second);
	return first;
}

char *error_on_one_line(const struct error *error)
{
	char *text = NULL;

	for (const char *line = error->message; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		text_append(&text, "%s%.*s", text ? ". " : "", (int)strcspn(line, "\n"), line);
	}
	return text;
}

void error_free(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}

void error_cleanup(struct error **error)
{
	error_free(*error);
}
