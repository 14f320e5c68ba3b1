#include "report/diff/diff.h"

#include <math.h>

#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/opening.h"
#include "report/writer.h"

/* Growth that is exactly the limit must not fail by a rounding. */
#define ROUNDING 1e-9

static struct error *parse_limit(const char *text, double *limit)
{
	char *end;

	*limit = text ? strtod(text, &end) : INFINITY;
	if (text && (end == text || !isfinite(*limit) || (*end && strcmp(end, "%") != 0)))
		return error_usage("--fail-above takes a percentage, such as 5, not \"%s\"", text);
	return NULL;
}

static bool exceeds(struct change change, double limit)
{
	if (change.before > 0)
		return 100 * (change.after / change.before - 1) > limit + ROUNDING;
	return change.after > 0 && isfinite(limit);
}

static struct error *read_input(struct run *run, const char *path, struct diff_input *input)
{
	*input = (struct diff_input){ &run->profile, strcmp(path, "-") ? path : "standard input" };
	TRY(opening_read(run, path));
	console_say_all("warning: ", &run->messages);
	return NULL;
}

static struct error *compare(const struct arguments *arguments, UNUSED int *status)
{
	const char *const *paths = arguments->operands.items;
	struct diff_input inputs[SIDE_COUNT];
	AUTO_DIFF struct diff diff = { 0 };
	AUTO_RUN struct run before, after;
	enum table_format format;
	double limit;

	run_init(&before);
	run_init(&after);
	TRY(arguments_expect(arguments, 2, 2,
			     arguments->operands.count ? "the recording AFTER" :
							 "the recording BEFORE"));
	TRY(table_format_parse(arguments->text[FLAG_FORMAT] ?: "table", &format));
	TRY(parse_limit(arguments->text[FLAG_FAIL_ABOVE], &limit));
	if (!strcmp(paths[BEFORE], "-") && !strcmp(paths[AFTER], "-"))
		return error_usage("only one of the recordings can be standard input");
	TRY(read_input(&before, paths[BEFORE], &inputs[BEFORE]));
	TRY(read_input(&after, paths[AFTER], &inputs[AFTER]));
	TRY(diff_make(&diff, inputs, &arguments->scope));
	console_say_all("warning: ", &diff.caveats);
	console_say_all("", &diff.notes);
	if (arguments->top)
		diff.table.rows.count = MIN(diff.table.rows.count, arguments->top);
	table_write(&diff.table, format, stdout);
	TRY(console_flush(stdout, "standard output"));
	AUTO_FREE char *total = changes_describe(&diff.sides[BEFORE], &diff.sides[AFTER]);

	if (exceeds(changes_in_all(&diff.sides[BEFORE], &diff.sides[AFTER]), limit))
		return error_new("the total grew by more than %g%%: from %s", limit, total);
	console_say("the total went from %s", total);
	array_for_each(input, inputs)
		if (isfinite(limit) && !input->profile->finished)
			return error_new(
				"--fail-above cannot pass %s, which is not a whole recording",
				input->name);
	return NULL;
}

const struct cli_command diff_command = {
	.name = "diff",
	.usage = "pitop diff BEFORE AFTER [OPTION...]",
	.about = "Show which functions got slower or faster between two recordings. Figures are\n"
		 "milliseconds or events, so doubled work reads +100%. A change that sampling\n"
		 "alone could have made has the verdict \"noise\". Formats: table, csv, json.",
	.flags = FLAG(FORMAT) | FLAGS_FOR_SCOPE | FLAG(TOP) | FLAG(FAIL_ABOVE),
	.run = compare,
	.file_operands = SIDE_COUNT,
};
