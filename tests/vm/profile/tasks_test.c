/* The true shares of the tasks of tests/programs/coroutines.c. */
#include <criterion/criterion.h>
#include <signal.h>

#include "profile/store.h"
#include "session/run.h"
#include "support/errors.h"
#include "support/report.h"
#include "support/settings.h"

#define POINTS 2.0
#define RECORD "pitop record -o run.pitop --enable nos $(coroutines settings) "

Test(tasks, have_their_true_shares)
{
	shell_ok(RECORD "-- coroutines 10");
	struct outcome outcome = shell("pitop report run.pitop --view tasks --format csv");
	struct csv tasks = csv_parse(outcome.out);

	cr_assert_str_eq(summary_text("run.pitop", "backend"), "module");
	cr_assert_str_eq(outcome.err, "");
	cr_assert_eq(tasks.row_count, 3, "%s", tasks.text);
	assert_near(csv_number(tasks, "task", "7", "load_pct"), 50, POINTS);
	assert_near(csv_number(tasks, "task", "4000000000", "load_pct"), 25, POINTS);
	assert_near(csv_number(tasks, "task", "0", "load_pct"), 10, POINTS);
	cr_log_info("tasks at 50, 25 and 10 %%: %s, %s and %s %%", csv_cell(tasks, 0, "load_pct"),
		    csv_cell(tasks, 1, "load_pct"), csv_cell(tasks, 2, "load_pct"));
}

Test(tasks, are_never_read_from_the_kernel)
{
	shell_ok(RECORD "--set nos.task_address=0x$(awk '$3 == \"_stext\" { print $1; exit }' "
			"/proc/kallsyms) -- coroutines 1");
	struct outcome outcome = shell("pitop report run.pitop --view tasks --format csv");
	struct csv tasks = csv_parse(outcome.out);

	cr_assert_eq(tasks.row_count, 1, "%s", tasks.text);
	cr_assert_str_eq(csv_cell(tasks, 0, "task"), "");
	cr_assert(strstr(outcome.err, "not in the process's memory"), "%s", outcome.err);
}

static bool has_seen_task(const struct profile *profile, uint32_t task)
{
	vector_for_each(context, &profile->full_contexts)
		if (context->task_state == TASK_KNOWN && context->task == task)
			return true;
	return false;
}

Test(tasks, appear_when_their_sampler_is_enabled_in_a_running_session)
{
	const char *options = shell_ok("coroutines settings");
	struct job job = job_start("exec coroutines 100000");
	uint32_t pid = job.pid;
	struct settings settings;
	AUTO_RUN struct run run;

	run_init(&run);
	settings_set_defaults(&settings, samplers_options());
	assert_ok(run_start(&run, &(struct session_plan){ TARGET_PROCESSES,
							  { &pid, 1 },
							  .backend = "module",
							  .settings = &settings }));
	put_setting(&settings, "nos.enabled", "true");
	put_setting(&settings, "nos.task_address",
		    scratch_text("%llu", strtoull(strchr(options, '=') + 1, NULL, 16)));
	session_change_settings(run.session, &settings);
	for (uint64_t since = 0; !has_seen_task(run.profile, 7); run_update(&run))
		cr_assert(keep_waiting(&since), "no sample had its task");
	kill(job.pid, SIGKILL);
}
