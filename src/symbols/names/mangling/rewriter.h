/*
 * Copies a name by the grammar of the Itanium C++ ABI. A substitution such as S3_ counts the parts
 * before it, and may mean one that was left out, so each is replaced by what it stands for.
 * After a failure there is no input left, which ends every loop.
 */
#pragma once

#include <ctype.h>

#include "base/vector.h"

#define DIGITS "0123456789"

typedef VECTOR(char) rewriter_text;

/* What a substitution can stand for. */
struct name_part {
	size_t start, length; /* in `part_texts` */
	bool is_path;	      /* the inside of N...E, to which more can be added */
};

struct rewriter {
	const char *at;
	rewriter_text copy, part_texts;
	VECTOR(struct name_part) parts;
	unsigned int depth;
	bool failed;
	bool scopes_are_types; /* GCC's reading of "sr3foo", where the ABI has a list and an E */
};

void rewriter_fail(struct rewriter *rewriter);

/* Runs a rule that can lead back to itself. */
void rewriter_descend(struct rewriter *rewriter, void (*rule)(struct rewriter *));

void rewriter_put(struct rewriter *rewriter, const char *text);

/* Whether the next character is one of these. */
bool rewriter_sees(const struct rewriter *rewriter, const char *characters);

/* Where the input goes on with the text, these pass it and return true. Only `take` copies it. */
bool rewriter_skip(struct rewriter *rewriter, const char *text);
bool rewriter_take(struct rewriter *rewriter, const char *text);

void rewriter_take_count(struct rewriter *rewriter, size_t count);
void rewriter_take_through(struct rewriter *rewriter, char last);
void rewriter_take_digits(struct rewriter *rewriter);

/* A length, and so many characters. */
void rewriter_identifier(struct rewriter *rewriter);

/* Runs a rule until the input goes on with `end`, and takes that. */
void rewriter_list(struct rewriter *rewriter, void (*rule)(struct rewriter *), const char *end);

/* Runs a rule for the parts that it adds, and leaves its text out. */
void rewriter_leave_out(struct rewriter *rewriter, void (*rule)(struct rewriter *));

/* Makes the copy from `start` on the next part. */
void rewriter_add_part(struct rewriter *rewriter, size_t start, bool is_path);

/* The part that the next substitution means; NULL if none is next, or one of the ABI's own. */
const struct name_part *rewriter_next_part(const struct rewriter *rewriter);

/* Copies what the next substitution stands for. */
void rewriter_substitute(struct rewriter *rewriter);

/* The rules that simplify.c and expressions.c share. */
void rewriter_encoding(struct rewriter *rewriter);
void rewriter_name(struct rewriter *rewriter);
void rewriter_operator(struct rewriter *rewriter);
void rewriter_type(struct rewriter *rewriter);
void rewriter_template_parameter(struct rewriter *rewriter);
void rewriter_argument(struct rewriter *rewriter);
bool rewriter_any_arguments(struct rewriter *rewriter);
void rewriter_expression(struct rewriter *rewriter);
