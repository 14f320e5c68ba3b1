/* Assertions on calls that return a struct error. */
#pragma once

#include <criterion/criterion.h>
#include <string.h>

#include "base/error.h"

static inline void assert_succeeded(struct error *error, const char *call, int line)
{
	cr_assert_null(error, "line %d: %s: %s", line, call, error ? error->message : "");
}

static inline void assert_failed(struct error *error, const char *words, int line)
{
	cr_assert(error && strstr(error->message, words), "line %d: expected \"%s\" in: %s", line,
		  words, error ? error->message : "(no error)");
	error_free(error);
}

#define assert_ok(call) assert_succeeded(call, #call, __LINE__)

/* The call fails, and its message contains the words. */
#define assert_fails(call, words) assert_failed(call, words, __LINE__)
