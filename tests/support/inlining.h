/* What is known of tests/programs/inlining.c. */
#pragma once

#include "support/report.h"

/* The number of the line that has these words in its comment. */
const char *inlining_line(const char *words);

/* A share of all samples as one of those under main, which leaves out starting the program. */
double inlining_share(double share, const char *recording);

/* A recording of `inlining nested`, under any name, has its inlined functions and their lines. */
void assert_has_inlines(const char *recording);
