#include "symbols/names/mangling/simplify.h"

#include "base/text.h"
#include "symbols/names/mangling/rewriter.h"

static bool sees_pair(const struct rewriter *rewriter, char first, const char *seconds)
{
	return rewriter->at[0] == first && rewriter->at[1] && strchr(seconds, rewriter->at[1]);
}

static void any_constraint(struct rewriter *rewriter)
{
	if (rewriter_skip(rewriter, "Q"))
		rewriter_leave_out(rewriter, rewriter_expression);
}

static void parameter_kind(struct rewriter *rewriter)
{
	if (rewriter_take(rewriter, "Tk")) {
		rewriter_name(rewriter);
	} else if (rewriter_take(rewriter, "Tn")) {
		rewriter_type(rewriter);
	} else if (rewriter_take(rewriter, "Tp")) {
		rewriter_descend(rewriter, parameter_kind);
	} else if (rewriter_take(rewriter, "Tt")) {
		while (!rewriter->failed && !rewriter_take(rewriter, "E")) {
			rewriter_descend(rewriter, parameter_kind);
			any_constraint(rewriter);
		}
	} else if (!rewriter_take(rewriter, "Ty")) {
		rewriter_fail(rewriter);
	}
}

static void any_parameter_kinds(struct rewriter *rewriter)
{
	while (sees_pair(rewriter, 'T', "knpty"))
		rewriter_leave_out(rewriter, parameter_kind);
}

static void argument(struct rewriter *rewriter)
{
	any_parameter_kinds(rewriter);
	if (rewriter_take(rewriter, "X"))
		rewriter_list(rewriter, rewriter_expression, "E");
	else if (rewriter_take(rewriter, "J"))
		rewriter_list(rewriter, rewriter_argument, "E");
	else if (rewriter_sees(rewriter, "L"))
		rewriter_expression(rewriter);
	else
		rewriter_type(rewriter);
	any_constraint(rewriter);
}

void rewriter_argument(struct rewriter *rewriter)
{
	rewriter_descend(rewriter, argument);
}

bool rewriter_any_arguments(struct rewriter *rewriter)
{
	bool found = rewriter_take(rewriter, "I");

	if (found)
		rewriter_list(rewriter, rewriter_argument, "E");
	return found;
}

static void parameter_type(struct rewriter *rewriter)
{
	rewriter_type(rewriter);
	any_constraint(rewriter);
}

void rewriter_operator(struct rewriter *rewriter)
{
	size_t start = rewriter->copy.count + strlen("cv");

	if (rewriter_take(rewriter, "li")) {
		rewriter_identifier(rewriter);
	} else if (!rewriter_take(rewriter, "cv")) {
		rewriter_take_count(rewriter, 2);
	} else if (rewriter_sees(rewriter, "T")) {
		/* The arguments that follow are the operator's, and not this type's. */
		rewriter_take_through(rewriter, '_');
		rewriter_add_part(rewriter, start, false);
	} else {
		rewriter_type(rewriter);
	}
}

static void unqualified_name(struct rewriter *rewriter)
{
	rewriter_skip(rewriter, "F"); /* a constrained friend */
	rewriter_take(rewriter, "L");
	if (rewriter_take(rewriter, "Ul")) {
		any_parameter_kinds(rewriter);
		any_constraint(rewriter);
		rewriter_list(rewriter, parameter_type, "E");
		rewriter_take_through(rewriter, '_');
	} else if (rewriter_take(rewriter, "Ut")) {
		rewriter_take_through(rewriter, '_');
	} else if (rewriter_take(rewriter, "CI")) {
		rewriter_take_count(rewriter, 1);
		rewriter_type(rewriter);
	} else if (sees_pair(rewriter, 'C', DIGITS) || sees_pair(rewriter, 'D', DIGITS)) {
		rewriter_take_count(rewriter, 2);
	} else if (islower(*rewriter->at)) {
		rewriter_operator(rewriter);
	} else {
		rewriter_identifier(rewriter);
	}
	while (rewriter_take(rewriter, "B"))
		rewriter_identifier(rewriter);
}

/* Every start of the path is a part, but the whole is one only if it names a type. */
static void nested_path(struct rewriter *rewriter)
{
	size_t start = rewriter->copy.count;

	while (!rewriter->failed && !rewriter_skip(rewriter, "E")) {
		if (rewriter_sees(rewriter, "S")) {
			rewriter_substitute(rewriter);
			continue;
		}
		if (rewriter_take(rewriter, "M"))
			continue;
		if (sees_pair(rewriter, 'D', "Tt")) {
			rewriter_type(rewriter);
			continue;
		}
		bool is_parameter = rewriter_sees(rewriter, "T");

		if (is_parameter)
			rewriter_template_parameter(rewriter);
		else if (!rewriter_any_arguments(rewriter))
			unqualified_name(rewriter);
		if (!rewriter_sees(rewriter, "E"))
			rewriter_add_part(rewriter, start, !is_parameter);
	}
}

static void plain_path(struct rewriter *rewriter)
{
	size_t start = rewriter->copy.count;

	if (rewriter_take(rewriter, "St") || !rewriter_sees(rewriter, "S")) {
		unqualified_name(rewriter);
		if (rewriter_sees(rewriter, "I"))
			rewriter_add_part(rewriter, start, true);
	} else {
		rewriter_substitute(rewriter);
	}
	rewriter_any_arguments(rewriter);
}

static void local_name(struct rewriter *rewriter)
{
	rewriter_encoding(rewriter);
	if (!rewriter_take(rewriter, "E"))
		rewriter_fail(rewriter);
	if (rewriter_take(rewriter, "d"))
		rewriter_take_through(rewriter, '_');
	if (!rewriter_take(rewriter, "s"))
		rewriter_name(rewriter);
	if (rewriter_take(rewriter, "__"))
		rewriter_take_through(rewriter, '_');
	else if (sees_pair(rewriter, '_', DIGITS))
		rewriter_take_count(rewriter, 2);
}

/* A substitution may bring a scope with it, so every path is put between N and E. */
static void name(struct rewriter *rewriter, bool of_type)
{
	size_t start = rewriter->copy.count;

	if (rewriter_take(rewriter, "Z")) {
		rewriter_descend(rewriter, local_name);
		if (of_type)
			rewriter_add_part(rewriter, start, false);
		return;
	}
	rewriter_put(rewriter, "N");
	if (rewriter_skip(rewriter, "N")) {
		rewriter_skip(rewriter, "H"); /* its object is an explicit parameter */
		rewriter_take_count(rewriter, strspn(rewriter->at, "rVKRO"));
		nested_path(rewriter);
	} else {
		plain_path(rewriter);
	}
	if (of_type)
		rewriter_add_part(rewriter, start + 1, true);
	rewriter_put(rewriter, "E");
}

void rewriter_name(struct rewriter *rewriter)
{
	name(rewriter, false);
}

void rewriter_encoding(struct rewriter *rewriter)
{
	/* A thunk's offsets. */
	if (rewriter_take(rewriter, "Tv")) {
		rewriter_take_through(rewriter, '_');
		rewriter_take_through(rewriter, '_');
	} else if (rewriter_take(rewriter, "Th")) {
		rewriter_take_through(rewriter, '_');
	}
	rewriter_name(rewriter);
	while (*rewriter->at && !rewriter_sees(rewriter, "E."))
		parameter_type(rewriter);
}

void rewriter_template_parameter(struct rewriter *rewriter)
{
	if (rewriter_take(rewriter, "TL"))
		rewriter_take_through(rewriter, '_');
	rewriter_take_through(rewriter, '_');
}

static void function_type(struct rewriter *rewriter)
{
	if (rewriter_take(rewriter, "DO"))
		rewriter_list(rewriter, rewriter_expression, "E");
	rewriter_take(rewriter, "Do");
	if (!rewriter_take(rewriter, "F"))
		rewriter_fail(rewriter);
	rewriter_take(rewriter, "Y");
	while (!rewriter->failed && !rewriter_take(rewriter, "E") &&
	       !rewriter_take(rewriter, "RE") && !rewriter_take(rewriter, "OE"))
		rewriter_type(rewriter);
}

static bool sees_function_type(const struct rewriter *rewriter)
{
	return rewriter_sees(rewriter, "F") || sees_pair(rewriter, 'D', "oO");
}

/* These are no parts. */
static bool any_built_in_type(struct rewriter *rewriter)
{
	if (rewriter_sees(rewriter, "abcdefghijlmnostvwxyz")) {
		rewriter_take_count(rewriter, 1);
	} else if (sees_pair(rewriter, 'D', "acdefhinsu")) {
		rewriter_take_count(rewriter, 2);
	} else if (rewriter_take(rewriter, "DF")) {
		rewriter_take_digits(rewriter);
		rewriter_take_count(rewriter, 1);
	} else if (rewriter_skip(rewriter, "Dk")) {
		rewriter_leave_out(rewriter, rewriter_name);
		rewriter_put(rewriter, "Da");
	} else {
		return false;
	}
	return true;
}

/* False if the type has a name instead. */
static bool any_compound_type(struct rewriter *rewriter)
{
	size_t start = rewriter->copy.count;

	if (rewriter_sees(rewriter, "rVK") || sees_function_type(rewriter)) {
		rewriter_take_count(rewriter, strspn(rewriter->at, "rVK"));
		(sees_function_type(rewriter) ? function_type : rewriter_type)(rewriter);
	} else if (rewriter_sees(rewriter, "PROCG")) {
		rewriter_take_count(rewriter, 1);
		rewriter_type(rewriter);
	} else if (rewriter_take(rewriter, "M")) {
		rewriter_type(rewriter);
		rewriter_type(rewriter);
	} else if (rewriter_take(rewriter, "Dp")) {
		rewriter_type(rewriter);
	} else if (rewriter_take(rewriter, "A") || rewriter_take(rewriter, "Dv")) {
		rewriter_take_digits(rewriter);
		rewriter_list(rewriter, rewriter_expression, "_");
		rewriter_type(rewriter);
	} else if (rewriter_take(rewriter, "Dt") || rewriter_take(rewriter, "DT")) {
		rewriter_list(rewriter, rewriter_expression, "E");
	} else if (rewriter_take(rewriter, "u")) {
		rewriter_identifier(rewriter);
		rewriter_any_arguments(rewriter);
	} else if (rewriter_sees(rewriter, "T")) {
		rewriter_template_parameter(rewriter);
		if (rewriter_sees(rewriter, "I"))
			rewriter_add_part(rewriter, start, false);
		rewriter_any_arguments(rewriter);
	} else {
		return false;
	}
	rewriter_add_part(rewriter, start, false);
	return true;
}

/* A substitution is no new part, unless arguments follow it. */
static bool any_repeated_type(struct rewriter *rewriter)
{
	const struct name_part *part = rewriter_next_part(rewriter);
	bool is_path = part && part->is_path;

	if (part ? strchr(rewriter->at, '_')[1] == 'I' :
		   !sees_pair(rewriter, 'S', "absiod") || rewriter->at[2] == 'I')
		return false;
	rewriter_put(rewriter, is_path ? "N" : "");
	rewriter_substitute(rewriter);
	rewriter_put(rewriter, is_path ? "E" : "");
	return true;
}

static void type(struct rewriter *rewriter)
{
	if (!any_built_in_type(rewriter) && !any_compound_type(rewriter) &&
	    !any_repeated_type(rewriter))
		name(rewriter, true);
}

void rewriter_type(struct rewriter *rewriter)
{
	rewriter_descend(rewriter, type);
}

static char *rewrite(struct rewriter rewriter, unsigned int longest)
{
	char *text = NULL;

	if (rewriter_take(&rewriter, "_Z")) {
		rewriter_encoding(&rewriter);
		/* The suffixes of a clone remain. */
		if (!rewriter.failed && *rewriter.at != 'E' &&
		    rewriter.copy.count + strlen(rewriter.at) <= longest)
			text = text_format("%.*s%s", (int)rewriter.copy.count, rewriter.copy.items,
					   rewriter.at);
	}
	vector_free(&rewriter.copy);
	vector_free(&rewriter.part_texts);
	vector_free(&rewriter.parts);
	return text;
}

char *simplify_mangled_name(const char *name, unsigned int longest)
{
	return rewrite((struct rewriter){ name }, longest) ?:
		       rewrite((struct rewriter){ name, .scopes_are_types = true }, longest);
}
