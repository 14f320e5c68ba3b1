/* Writes JSON to a stream, through yajl. */
#pragma once

#include <stdio.h>
#include <yajl/yajl_gen.h>

#include "base/common.h"

/* Free it with yajl_gen_free(), and check the stream for errors. */
yajl_gen json_open(FILE *out);

/* A text, or the key of an object's next member. */
void json_string(yajl_gen json, const char *text);

/* These write a member of an object; the last two open one. */
void json_text_member(yajl_gen json, const char *key, const char *text);
void json_integer_member(yajl_gen json, const char *key, int64_t value);
void json_null_member(yajl_gen json, const char *key);
void json_open_object(yajl_gen json, const char *key);
void json_open_array(yajl_gen json, const char *key);

/* Nanoseconds, as exact milliseconds. */
void json_milliseconds(yajl_gen json, uint64_t nanoseconds);
