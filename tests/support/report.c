#include "support/report.h"

#include <criterion/criterion.h>
#include <math.h>

#include "base/text.h"

/* Unquotes a field in place, and moves past its end. Returns what ended it. */
static char take_field(char **at)
{
	char *in = *at, *out = *at;

	for (bool quoted = false; *in && (quoted || !strchr(",\n", *in)); in++) {
		if (*in == '"' && !(quoted && in[1] == '"'))
			quoted = !quoted;
		else
			*out++ = *in == '"' ? *in++ : *in;
	}
	char end = *in;

	*out = '\0';
	*at = in + (end != '\0');
	return end;
}

struct csv csv_parse(const char *text)
{
	struct csv table = { text };
	char *at = scratch_text("%s", text);
	size_t lines = 1, row = 0;

	for (const char *c = text; *c; c++)
		lines += *c == '\n';
	table.rows = scratch_keep(memory_zeroed(lines, sizeof(*table.rows)));
	for (size_t column = 0; *at;) {
		cr_assert_lt(column, CSV_MAX_COLUMNS - 1);
		table.rows[row][column++] = at;
		if (take_field(&at) == ',')
			continue;
		cr_assert(table.rows[0][column - 1] && !table.rows[0][column],
			  "line %zu is not as long as the heading", row + 1);
		column = 0;
		row++;
	}
	cr_assert_gt(row, 0, "the table has no heading");
	table.row_count = row - 1;
	return table;
}

struct csv report(const char *arguments_format, ...)
{
	AUTO_FREE char *arguments = TEXT_FORMAT_ARGUMENTS(arguments_format);

	return csv_parse(shell_ok("pitop report --format csv %s", arguments));
}

void await_report(const struct job *recording, const char *arguments)
{
	for (uint64_t since = 0; shell("pitop report %s", arguments).status;)
		cr_assert(keep_waiting(&since), "%s", scratch_read(recording->err_path, NULL));
}

const char *csv_cell(struct csv table, size_t row, const char *column)
{
	cr_assert_lt(row, table.row_count, "no row %zu in:\n%.3000s", row, table.text);
	for (size_t i = 0; table.rows[0][i]; i++)
		if (!strcmp(table.rows[0][i], column))
			return table.rows[row + 1][i];
	cr_assert_fail("no column %s in:\n%.3000s", column, table.text);
	return "";
}

int csv_find(struct csv table, const char *column, const char *value)
{
	for (size_t row = 0; row < table.row_count; row++)
		if (!strcmp(csv_cell(table, row, column), value))
			return (int)row;
	return -1;
}

const char *csv_text(struct csv table, const char *key_column, const char *key, const char *column)
{
	int row = csv_find(table, key_column, key);

	cr_assert_geq(row, 0, "no %s \"%s\" in:\n%.3000s", key_column, key, table.text);
	cr_assert_str_not_empty(csv_cell(table, row, column), "%s of %s is empty", column, key);
	return csv_cell(table, row, column);
}

double csv_number(struct csv table, const char *key_column, const char *key, const char *column)
{
	return strtod(csv_text(table, key_column, key, column), NULL);
}

double csv_sum(struct csv table, const char *column)
{
	double sum = 0;

	for (size_t row = 0; row < table.row_count; row++)
		sum += strtod(csv_cell(table, row, column), NULL);
	return sum;
}

const char *summary_text(const char *file, const char *key)
{
	return csv_text(report("%s --view summary", file), "key", key, "value");
}

double summary_number(const char *file, const char *key)
{
	return strtod(summary_text(file, key), NULL);
}

void check_near(double value, double expected, double tolerance, const char *what, int line)
{
	cr_assert(fabs(value - expected) <= tolerance, "line %d: %s is %g, not within %g of %g",
		  line, what, value, tolerance, expected);
}
