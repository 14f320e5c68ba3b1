#include "base/secret_names.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

/* A word that ends in one of these marks a secret, wherever in the name it is. */
static const char *const secret_endings[] = {
	"password", "passwords", "passwd",    "passphrase",  "passcode",      "secret",
	"secrets",  "token",	 "apikey",    "accesskey",   "secretkey",     "privatekey",
	"privkey",  "authkey",	 "masterkey", "credential",  "credentials",   "creds",
	"cookie",   "storepass", "keypass",   "requirepass", "authorization", "sshpass",
	"dbpass",   "passin",	 "passout",   "masterauth",  "bearer",	      "sessionid",
	"rootpw",   "bindpw",	 "adminpass", "userpass",    "pgpass",	      "rootpass",
	NULL
};

/* These mark one only as the last word: api-key, but not key-size. */
static const char *const secret_last_words[] = { "key",	      "keys", "pass", "pwd", "pw",
						 "auth",      "pin",  "otp",  "pat", "jwt",
						 "signature", "sig",  "psk",  NULL };

/* A name that starts or ends in one of these is about a secret, and does not hold it. */
static const char *const harmless_first_words[] = { "no",   "max",    "min",	 "num",	    "ask",
						    "skip", "enable", "disable", "without", NULL };
static const char *const harmless_last_words[] = { "file",    "path", "dir",	"stdin",    "fd",
						   "prompt",  "size", "length", "count",    "limit",
						   "budget",  "type", "name",	"mode",	    "ttl",
						   "timeout", "url",  "uri",	"endpoint", "jar",
						   NULL };

/* Kinds of key that open nothing. */
static const char *const harmless_keys[] = { "sort",  "primary", "foreign", "partition",
					     "cache", "public",	 NULL };

struct word {
	const char *start;
	size_t length;
};

static bool is_among(struct word word, const char *const *list, bool as_ending)
{
	for (; *list; list++) {
		size_t length = strlen(*list);

		if ((length == word.length || (as_ending && length < word.length)) &&
		    !strncasecmp(word.start + word.length - length, *list, length))
			return true;
	}
	return false;
}

/* A word is a run of letters, which also ends before the capital in camelCase. */
static struct word next_word(const char *at, const char *end)
{
	while (at < end && !isalpha((unsigned char)*at))
		at++;
	const char *start = at;

	while (at < end && isalpha((unsigned char)*at) &&
	       !(at > start && islower((unsigned char)at[-1]) && isupper((unsigned char)*at)))
		at++;
	return (struct word){ start, at - start };
}

enum secrecy secret_name_judge(const char *name, size_t length)
{
	const char *end = name + length;
	/* Java's properties and the preprocessor's macros: -Dkey=x. */
	struct word first = next_word(name + (length > 2 && !strncmp(name, "-D", 2) ? 2 : 0), end);
	struct word last = { name }, before_last = { name };
	bool marked = false;

	for (struct word word = first; word.length;
	     word = next_word(word.start + word.length, end)) {
		/* Taken with the word before, for passWord. */
		struct word so_far = { name, word.start + word.length - name };

		marked |= is_among(so_far, secret_endings, true) ||
			  (is_among(last, (const char *[]){ "key", NULL }, false) &&
			   is_among(word, (const char *[]){ "data", NULL }, false));
		before_last = last;
		last = word;
	}
	if (is_among(first, harmless_first_words, false) ||
	    is_among(last, harmless_last_words, false))
		return SECRECY_NONE;
	if (marked)
		return SECRECY_CERTAIN;
	if (!is_among(last, secret_last_words, false) ||
	    is_among(before_last, harmless_keys, false))
		return SECRECY_NONE;
	return before_last.length ? SECRECY_CERTAIN : SECRECY_LIKELY;
}
