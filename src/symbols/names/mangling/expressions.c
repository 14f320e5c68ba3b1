/* The expressions in a mangled name: constraints, decltype() and dependent arguments. */
#include "symbols/names/mangling/rewriter.h"

/*
 * What follows an operator's two letters: an expression (e), a type (t), another operator (o) or
 * an identifier (i); or up to an E, expressions (E), template arguments (A) or requirements (R);
 * or up to an underscore, expressions (_) or types (T).
 */
static const struct {
	const char *operators, *operands;
} shapes[] = {
	{ "tr", "" },
	{ "ps ng ad de co nt sz az nx tw te sp dl da aw sZ gs pp mm", "e" },
	{ "pl mi ml dv rm an or eo aS pL mI mL dV rM aN oR eO ls rs lS rS", "ee" },
	{ "eq ne lt gt le ge ss aa oo cm pm ix ds dt pt dx", "ee" },
	{ "qu dX", "eee" },
	{ "st at ti", "t" },
	{ "dc sc cc rc", "te" },
	{ "cl cp il pi", "E" },
	{ "tl", "tE" },
	{ "nw na", "_t" },
	{ "fl fr", "oe" },
	{ "fL fR", "oee" },
	{ "di", "ie" },
	{ "sP", "A" },
	{ "rq", "R" },
	{ "rQ", "TR" },
};

static const char *operands_of(const char *code)
{
	array_for_each(shape, shapes)
		for (size_t i = 0; i < strlen(shape->operators); i += 3)
			if (!strncmp(shape->operators + i, code, 2))
				return shape->operands;
	return NULL;
}

static void requirement(struct rewriter *rewriter)
{
	if (rewriter_take(rewriter, "T")) {
		rewriter_type(rewriter);
		return;
	}
	if (!rewriter_take(rewriter, "X") && !rewriter_take(rewriter, "Q"))
		rewriter_fail(rewriter);
	rewriter_expression(rewriter);
	rewriter_take(rewriter, "N");
	if (rewriter_take(rewriter, "R"))
		rewriter_name(rewriter);
}

static void operand(struct rewriter *rewriter, char kind)
{
	switch (kind) {
	case 'e':
		rewriter_expression(rewriter);
		break;
	case 't':
		rewriter_type(rewriter);
		break;
	case 'o':
		rewriter_operator(rewriter);
		break;
	case 'i':
		rewriter_identifier(rewriter);
		break;
	case 'A':
		rewriter_list(rewriter, rewriter_argument, "E");
		break;
	case 'R':
		rewriter_list(rewriter, requirement, "E");
		break;
	case 'T':
		rewriter_list(rewriter, rewriter_type, "_");
		break;
	default:
		rewriter_list(rewriter, rewriter_expression, kind == 'E' ? "E" : "_");
	}
}

static void operation(struct rewriter *rewriter)
{
	const char *operands = operands_of(rewriter->at);

	if (!operands) {
		rewriter_fail(rewriter);
		return;
	}
	bool is_new = *operands == '_';

	if (!rewriter_take(rewriter, "pp_") && !rewriter_take(rewriter, "mm_"))
		rewriter_take_count(rewriter, 2);
	for (; *operands; operands++)
		operand(rewriter, *operands);
	if (is_new && !rewriter_take(rewriter, "E"))
		rewriter_expression(rewriter);
}

/* The compiler could not look it up, and it is no part. */
static void unresolved_name(struct rewriter *rewriter)
{
	if (rewriter_take(rewriter, "on"))
		rewriter_operator(rewriter);
	else if (rewriter_take(rewriter, "dn") && !rewriter_sees(rewriter, DIGITS))
		rewriter_type(rewriter);
	else
		rewriter_identifier(rewriter);
	rewriter_any_arguments(rewriter);
}

/* By the ABI, N is followed by a parameter or a decltype() here. GCC writes any nested type. */
static bool sees_dependent_scopes(const struct rewriter *rewriter)
{
	struct rewriter ahead = *rewriter;

	if (!rewriter_skip(&ahead, "N"))
		return false;
	const struct name_part *part = rewriter_next_part(&ahead);

	return part ? !part->is_path : rewriter_sees(&ahead, "TD");
}

static void scoped_name(struct rewriter *rewriter)
{
	if (rewriter->scopes_are_types ||
	    !(rewriter_sees(rewriter, DIGITS) || sees_dependent_scopes(rewriter))) {
		rewriter_type(rewriter);
	} else {
		rewriter_put(rewriter, "N");
		if (rewriter_skip(rewriter, "N"))
			rewriter_type(rewriter);
		rewriter_list(rewriter, unresolved_name, "E");
	}
	unresolved_name(rewriter);
}

static void literal(struct rewriter *rewriter)
{
	if (rewriter_take(rewriter, "_Z"))
		rewriter_encoding(rewriter);
	else
		rewriter_type(rewriter);
	rewriter_take_through(rewriter, 'E');
}

static void expression(struct rewriter *rewriter)
{
	const char *at = rewriter->at;

	if (rewriter_take(rewriter, "L")) {
		literal(rewriter);
	} else if (rewriter_sees(rewriter, "T")) {
		rewriter_template_parameter(rewriter);
		rewriter_any_arguments(rewriter);
	} else if (at[0] == 'f' && (at[1] == 'p' || (at[1] == 'L' && isdigit(at[2])))) {
		/* `this`, or another of the function's parameters. */
		if (!rewriter_take(rewriter, "fpT"))
			rewriter_take_through(rewriter, '_');
	} else if (rewriter_take(rewriter, "sr")) {
		scoped_name(rewriter);
	} else if (isdigit(*at) || !strncmp(at, "on", 2) || !strncmp(at, "dn", 2)) {
		unresolved_name(rewriter);
	} else if (rewriter_take(rewriter, "cv")) {
		rewriter_type(rewriter);
		operand(rewriter, rewriter_take(rewriter, "_") ? 'E' : 'e');
	} else if (rewriter_take(rewriter, "u")) {
		rewriter_identifier(rewriter);
		operand(rewriter, 'A');
	} else {
		operation(rewriter);
	}
}

void rewriter_expression(struct rewriter *rewriter)
{
	rewriter_descend(rewriter, expression);
}
