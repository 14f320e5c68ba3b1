/* For tests of what becomes of a command that pitop has launched. */
#pragma once

#include "support/process.h"

/* A fact of a recording in the scratch folder, which must be whole; "" if it has no such fact. */
const char *recorded_fact(const char *file, const char *key);

/* Waits until the shell command succeeds. */
void await_true(const char *command);

/* Waits until the job has written the text to its standard error. */
void job_await_error(const struct job *job, const char *text);
