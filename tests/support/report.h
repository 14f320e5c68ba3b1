/* Reads pitop's tables as a script would: from CSV. */
#pragma once

#include "support/process.h"

#define CSV_MAX_COLUMNS 24

struct csv {
	const char *text;
	size_t row_count;		      /* without the heading */
	const char *(*rows)[CSV_MAX_COLUMNS]; /* the heading is row 0 */
};

struct csv csv_parse(const char *text);

/* Runs `pitop report --format csv ARGUMENTS`, which must succeed. */
struct csv report(const char *arguments_format, ...) PRINTF_LIKE(1);

/* Waits until `pitop report ARGUMENTS` succeeds on what the job is recording. */
void await_report(const struct job *recording, const char *arguments);

/* Rows count from 0. An unknown column fails the test. */
const char *csv_cell(struct csv table, size_t row, const char *column);

/* The first row with that value in that column, or -1. */
int csv_find(struct csv table, const char *column, const char *value);

/* From the row whose `key_column` is `key`. A missing row or an empty cell fails the test. */
const char *csv_text(struct csv table, const char *key_column, const char *key, const char *column);
double csv_number(struct csv table, const char *key_column, const char *key, const char *column);

double csv_sum(struct csv table, const char *column);

/* A value of the summary view of a recording. */
const char *summary_text(const char *file, const char *key);
double summary_number(const char *file, const char *key);

#define assert_near(value, expected, tolerance) \
	check_near(value, expected, tolerance, #value, __LINE__)
void check_near(double value, double expected, double tolerance, const char *what, int line);
