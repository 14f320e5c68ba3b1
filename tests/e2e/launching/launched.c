#include "e2e/launching/launched.h"

#include <criterion/criterion.h>

#include "session/run.h"
#include "support/errors.h"

const char *recorded_fact(const char *file, const char *key)
{
	AUTO_RUN struct run run;

	run_init(&run);
	assert_ok(run_open(&run, scratch_path(file), NULL, NULL));
	cr_assert_eq(run.messages.count, 0, "%s", run.messages.items[0]);
	return scratch_text("%s", profile_fact(run.profile, key));
}

void await_true(const char *command)
{
	for (uint64_t since = 0; shell("%s", command).status;)
		cr_assert(keep_waiting(&since), "`%s` never succeeded", command);
}

void job_await_error(const struct job *job, const char *text)
{
	for (uint64_t since = 0; !strstr(scratch_read(job->err_path, NULL), text);)
		cr_assert(keep_waiting(&since), "never saw \"%s\" in: %s", text,
			  scratch_read(job->err_path, NULL));
}
