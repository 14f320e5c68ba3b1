/*
 * Command lines without their secrets. A value becomes *** if its name is like a secret's, as in
 * --password=x, --password x, TOKEN=x and "Authorization: Bearer x", or if it is the password of a
 * URL or a connection string. A secret with no such name cannot be told from any other word.
 *
 * Each function returns a new string, which the caller frees.
 */
#pragma once

#include <stddef.h>

/* Joins arguments, of which the last is followed by NULL, with spaces. */
char *secrets_join(char *const *arguments) __attribute__((returns_nonnull));

/* The same for arguments that are separated by NUL bytes, as in /proc/PID/cmdline. */
char *secrets_join_packed(const char *bytes, size_t size) __attribute__((returns_nonnull));

/*
 * For a line that has been joined already. Of a value with spaces and no quotes, this can mask only
 * the first word, so use the functions above where the arguments are still apart.
 */
char *secrets_mask(const char *line) __attribute__((returns_nonnull));
