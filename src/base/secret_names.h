/* Tells the names of options, variables, headers and parameters that hold secrets. */
#pragma once

#include <stddef.h>

enum secrecy {
	SECRECY_NONE,	/* --keyboard, --max-tokens, --password-file */
	SECRECY_LIKELY, /* a word like "key" or "auth", alone: it is also common in other text */
	SECRECY_CERTAIN /* --password, api.key, PGPASSWORD, X-Auth-Token, clientSecret */
};

enum secrecy secret_name_judge(const char *name, size_t length);
