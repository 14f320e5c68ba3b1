/* The three load tables as text, for a session that has no screen. */
#pragma once

#include <stdio.h>

#include "report/scope.h"

void overview_write(const struct scope *scope, FILE *out);
