#include "runtimes/v8/scripts.h"

#include <ctype.h>
#include <limits.h>

#include "base/text.h"

#define MOST_LINES (4 << 20)
#define NS_PER_CHARACTER 16
#define NS_PER_LINE 128

enum {
	SCRIPT_SOURCE = 8,
	SCRIPT_NAME = 16,
	SCRIPT_FIRST_LINE = 24,
	SCRIPT_FIRST_COLUMN = 32
};

struct line_counter {
	struct v8_script *script;
	uint16_t last;
};

static bool count_lines(void *context, const uint16_t *units, size_t count)
{
	enum {
		LINE_SEPARATOR = 0x2028,
		PARAGRAPH_SEPARATOR
	};
	struct line_counter *counter = context;
	id_vector *starts = &counter->script->line_starts;

	for (size_t i = 0; i < count; i++) {
		uint16_t unit = units[i];

		if (unit > '\r' && unit != LINE_SEPARATOR && unit != PARAGRAPH_SEPARATOR)
			continue;
		if (unit == '\n' && (i ? units[i - 1] : counter->last) == '\r')
			++*vector_last(starts);
		else if (unit == '\n' || unit >= '\r')
			vector_push(starts, counter->script->length + i + 1);
	}
	counter->last = units[count - 1];
	counter->script->length += count;
	return starts->count < MOST_LINES;
}

static void decode_percents(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++, to++) {
		*to = *from;
		if (*from == '%' && isxdigit((unsigned char)from[1]) &&
		    isxdigit((unsigned char)from[2])) {
			*to = (char)(strtol((char[]){ from[1], from[2], 0 }, NULL, 16) ?: '?');
			from += 2;
		}
	}
	*to = 0;
}

/* An ES module is named by a URL. Its query may hold secrets, and a data URL holds the source. */
static char *path_of(char *name)
{
	if (text_starts_with(name, "data:"))
		return text_copy("[data URL]");
	if (strstr(name, "://"))
		name[strcspn(name, "?#")] = 0;
	if (text_starts_with(name, "file:///")) {
		name += strlen("file://");
		decode_percents(name);
	}
	return text_copy(name[0] ? name : "[eval]");
}

static bool is_script(struct v8_heap *heap, uint64_t object, uint32_t id)
{
	return v8_type(heap, object) == heap->layout->types.script &&
	       (uint32_t)V8_SMI(v8_field(heap, object, V8_SCRIPT_ID)) == id;
}

static void find_lines(struct v8_heap *heap, uint64_t object, struct scan_budget *budget,
		       struct v8_script *script)
{
	if (scan_budget_is_spent(budget))
		return;
	script->length = script->line_starts.count = 0;
	script->has_lines = v8_visit_string(heap, object, SCRIPT_SOURCE, count_lines,
					    &(struct line_counter){ script });
	scan_budget_charge(budget, (uint64_t)script->length * NS_PER_CHARACTER +
					   script->line_starts.count * NS_PER_LINE);
}

bool v8_script_read(struct v8_heap *heap, uint64_t object, uint32_t id, struct scan_budget *budget,
		    struct v8_script *script)
{
	char name[PATH_MAX];

	*script = (struct v8_script){
		.first_line = V8_SMI(v8_field(heap, object, SCRIPT_FIRST_LINE)),
		.first_column = V8_SMI(v8_field(heap, object, SCRIPT_FIRST_COLUMN)),
	};
	/* A young string can be moved while it is read, and is then old by the third try. */
	for (int tries = 0; tries < 3 && !script->has_lines; tries++)
		find_lines(heap, object, budget, script);
	if (!v8_text(heap, object, SCRIPT_NAME, name, sizeof(name)) || !name[0])
		v8_text(heap, object, heap->layout->script_url, name, sizeof(name));
	script->path = path_of(name);
	if (is_script(heap, object, id))
		return true;
	v8_script_free(script);
	return false;
}

uint32_t v8_script_line(const struct v8_script *script, int32_t character, uint32_t *column)
{
	*column = 0;
	if (!script->has_lines || character < 0 || (uint32_t)character > script->length)
		return 0;
	size_t index = vector_partition_point(&script->line_starts, *it <= (uint32_t)character);
	int64_t line = (int64_t)index + script->first_line + 1;
	int64_t start =
		index ? script->line_starts.items[index - 1] : -(int64_t)script->first_column;

	if (line <= 0 || line > INT32_MAX)
		return 0;
	*column = MAX(character - start + 1, 1);
	return line;
}

void v8_script_free(struct v8_script *script)
{
	free(script->path);
	vector_free(&script->line_starts);
}
