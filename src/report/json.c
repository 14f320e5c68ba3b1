#include "report/json.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

static void print(void *out, const char *text, size_t length)
{
	fwrite_unlocked(text, 1, length, out);
}

yajl_gen json_open(FILE *out)
{
	yajl_gen json = yajl_gen_alloc(NULL);

	yajl_gen_config(json, yajl_gen_print_callback, print, out);
	return json;
}

void json_string(yajl_gen json, const char *text)
{
	yajl_gen_string(json, (const unsigned char *)text, strlen(text));
}

void json_text_member(yajl_gen json, const char *key, const char *text)
{
	json_string(json, key);
	json_string(json, text);
}

void json_integer_member(yajl_gen json, const char *key, int64_t value)
{
	json_string(json, key);
	yajl_gen_integer(json, value);
}

void json_null_member(yajl_gen json, const char *key)
{
	json_string(json, key);
	yajl_gen_null(json);
}

void json_open_object(yajl_gen json, const char *key)
{
	json_string(json, key);
	yajl_gen_map_open(json);
}

void json_open_array(yajl_gen json, const char *key)
{
	json_string(json, key);
	yajl_gen_array_open(json);
}

void json_milliseconds(yajl_gen json, uint64_t nanoseconds)
{
	struct number_text buffer;
	int length =
		snprintf(buffer.text, sizeof(buffer.text), "%" PRIu64 ".%06" PRIu64,
			 (uint64_t)(nanoseconds / NS_PER_MS), (uint64_t)(nanoseconds % NS_PER_MS));

	while (buffer.text[length - 1] == '0')
		length--;
	yajl_gen_number(json, buffer.text, length - (buffer.text[length - 1] == '.'));
}
