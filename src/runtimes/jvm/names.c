#include "runtimes/jvm/names.h"

#include <ctype.h>

#include "base/text.h"

#define DIGITS "0123456789"

/* Each is followed by a serial number. */
static const char *const numbered_classes[] = {
	"$$Lambda$",
	"$Proxy",
	"reflect.GeneratedMethodAccessor",
	"reflect.GeneratedConstructorAccessor",
	"reflect.GeneratedSerializationConstructorAccessor",
};

static void remove_number_after(char *name, const char *mark)
{
	char *found = strstr(name, mark), *number = found ? found + strlen(mark) : NULL;

	if (number && *number && !number[strspn(number, DIGITS)])
		number[number[-1] == '$' ? -1 : 0] = '\0';
}

char *jvm_class_name(const char *internal)
{
	static const char proxy_package[] = "jdk.proxy";
	char *name = text_copy(internal), *address = strstr(name, "+0x");

	if (address)
		*address = '\0';
	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '.';
	array_for_each(mark, numbered_classes)
		remove_number_after(name, *mark);
	if (text_starts_with(name, proxy_package)) {
		char *number = name + strlen(proxy_package),
		     *rest = number + strspn(number, DIGITS);

		memmove(number, rest, strlen(rest) + 1);
	}
	return name;
}

static const char *primitive_name(char letter)
{
	static const char letters[] = "BCDFIJSZ";
	static const char *const names[] = { "byte", "char", "double", "float",
					     "int",  "long", "short",  "boolean" };
	const char *found = letter ? strchr(letters, letter) : NULL;

	return found ? names[found - letters] : NULL;
}

/* Returns where the next type starts, or NULL if this is none. */
static const char *append_type(char **text, const char *type)
{
	size_t dimensions = strspn(type, "[");
	const char *start = type + dimensions, *last = *start == 'L' ? strchr(start, ';') : start;

	if (*start == 'L' && last) {
		const char *slash = memrchr(start, '/', last - start),
			   *simple = (slash ?: start) + 1;

		text_append(text, "%.*s", (int)(last - simple), simple);
	} else if (primitive_name(*start)) {
		text_append(text, "%s", primitive_name(*start));
	} else {
		return NULL;
	}
	while (dimensions--)
		text_append(text, "[]");
	return last + 1;
}

char *jvm_method_name(const char *class_name, const char *method, const char *descriptor)
{
	char *name = text_format("%s.%s(", class_name, method);
	const char *at = *descriptor == '(' ? descriptor + 1 : NULL;

	while (at && *at != ')') {
		if (at > descriptor + 1)
			text_append(&name, ", ");
		at = append_type(&name, at);
	}
	if (!at) {
		free(name);
		return NULL;
	}
	text_append(&name, ")");
	return name;
}

char *jvm_location_path(const char *url_path)
{
	const char *from = url_path + (text_starts_with(url_path, "file:") ? strlen("file:") : 0);
	char *path = text_copy(from), *to = path;

	for (; *from; from++) {
		if (from[0] == '%' && isxdigit((uint8_t)from[1]) && isxdigit((uint8_t)from[2])) {
			*to++ = (char)strtoul((char[]){ from[1], from[2], '\0' }, NULL, 16);
			from += 2;
		} else {
			*to++ = *from;
		}
	}
	while (to > path + 1 && (to[-1] == '/' || to[-1] == '!'))
		to--;
	*to = '\0';
	return path;
}

char *jvm_source_path(const char *package, const char *file)
{
	if (!*file)
		return NULL;
	char *path = text_format("%s%s%s", package, *package ? "/" : "", file);

	for (size_t i = 0; package[i]; i++)
		if (package[i] == '.')
			path[i] = '/';
	return path;
}
