/*
 * Errors as objects. A function that can fail returns NULL or an error, which the caller then
 * owns. A message names the cause and the way out; it may have several lines.
 */
#pragma once

#include "base/common.h"

struct error {
	char *message;
	int system_code; /* the errno behind it, or 0 */
	bool usage;	 /* the command line was wrong */
};

struct error *error_new(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
struct error *error_usage(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* "MESSAGE: strerror(code)" */
struct error *error_system(int code, const char *format, ...) PRINTF_LIKE(2)
	__attribute__((returns_nonnull));

/* Puts "CONTEXT: " before the message. Passes NULL through. */
struct error *error_wrap(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* Adds text to the end of the message. Passes NULL through. */
struct error *error_append(struct error *error, const char *format, ...) PRINTF_LIKE(2);

/* The first of two results that is an error; the other is freed. */
struct error *error_first(struct error *first, struct error *second);

/* The message, with its lines joined as sentences. The caller frees it. */
char *error_on_one_line(const struct error *error);

void error_free(struct error *error);
void error_cleanup(struct error **error);

#define AUTO_ERROR CLEANUP(error_cleanup)

/* Returns from the calling function if the call fails. */
#define TRY(call)                              \
	do {                                   \
		struct error *tried_ = (call); \
		if (tried_)                    \
			return tried_;         \
	} while (0)
