/* Runs the built pitop, and other programs, in the test's scratch folder with no settings file. */
#pragma once

#include "support/scratch.h"

struct outcome {
	int status; /* as a shell gives it */
	const char *out, *err;
};

/* A shell command that is under way. It is killed if the test ends first. */
struct job {
	int pid;
	const char *out_path, *err_path;
};

/*
 * These run a command with sh. The built `pitop` and the programs of tests/programs/ are on its
 * PATH. Begin a job's command with `exec` to have its pid.
 */
struct job job_start(const char *format, ...) PRINTF_LIKE(1);
struct outcome shell(const char *format, ...) PRINTF_LIKE(1);

/* Fails the test unless the status is 0. Returns the standard output. */
const char *shell_ok(const char *format, ...) PRINTF_LIKE(1);

struct outcome job_wait(struct job *job);

/* Waits until the job has written the text to its standard output. */
void job_await_output(const struct job *job, const char *text);

/* Waits until none of the processes runs. The list is expanded by the shell. */
void await_ended(const char *pids);

/* Sleeps a moment. Returns false once it has been called for too long since *start was 0. */
bool keep_waiting(uint64_t *start);

/* The command fails with this status, and says these words on standard error. */
#define assert_refused(outcome, status, words) check_refused(outcome, status, words, __LINE__)
void check_refused(struct outcome outcome, int status, const char *words, int line);

enum right {
	RIGHT_OWN_PROGRAMS,
	RIGHT_KERNEL,
	RIGHT_SYSTEM
};

/* Asks the kernel itself. require_right() skips the test, saying why. */
bool has_right(enum right right);
void require_right(enum right right);

/* The back end that `auto` should take: "module" where its device may be used, else "perf". */
const char *best_backend(void);
