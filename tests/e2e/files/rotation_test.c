/* `pitop record --rotate`: a series of recordings, each of them whole. */
#include <criterion/criterion.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

#include "session/run.h"
#include "support/errors.h"
#include "support/report.h"
#include "support/truth.h"

typedef VECTOR(const char *) name_vector;

static name_vector list(const char *pattern)
{
	name_vector names = { 0 };

	for (char *rest = scratch_text("%s", shell("LC_ALL=C ls -d %s", pattern).out), *name;
	     *(name = strsep(&rest, "\n"));)
		vector_push(&names, name);
	scratch_keep(names.items);
	return names;
}

static void await_files(const char *pattern, size_t count)
{
	for (uint64_t since = 0; list(pattern).count < count;)
		cr_assert(keep_waiting(&since));
}

static void assert_stands_alone(const char *file)
{
	struct csv functions = report("%s", file);

	cr_assert_null(strstr(shell("pitop report %s", file).err, "cut short"));
	cr_assert_geq(summary_number(file, "complete_pct"), 90);
	cr_assert_gt(csv_number(functions, "function", "back_work", "samples"), 0);
	cr_assert_gt(csv_number(functions, "function", "back_work", "cpu_pct"), 0);
	cr_assert_str_eq(summary_text(file, "backend"), best_backend());
	cr_assert_str_eq(summary_text(file, "sampler.mem"), "on");
	cr_assert_str_eq(summary_text(file, "sampler.irq"), "off");
	cr_assert_gt(
		csv_number(report("%s --view memory", file), "process", "steady", "rss_max_kb"), 0);
	cr_assert_gt(report("%s --view priorities", file).row_count, 0);
	cr_assert_geq(csv_find(report("%s --view loaded", file), "binary", "libc.so.6"), 0);
}

static const char *night_file(size_t index)
{
	__auto_type files = list("night-*.pitop");

	cr_assert_gt(files.count, index);
	return files.items ? files.items[index] : "";
}

Test(rotation, leaves_files_that_stand_alone_and_follow_on_in_time)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct job job = job_start("exec pitop record --rotate 0.6 -o night.pitop -- steady");

	await_files("night-*.pitop", 4);
	kill(job.pid, SIGTERM);
	cr_assert_eq(job_wait(&job).status, 128 + SIGTERM);
	name_vector files = list("night-*.pitop");
	double previous_end = 0;

	assert_stands_alone(files.items[1]);
	assert_stands_alone(files.items[2]);
	vector_for_each(file, &files) {
		AUTO_RUN struct run run;
		char name[64];

		run_init(&run);
		assert_ok(run_open(&run, scratch_path(*file), NULL, NULL));
		time_t second = (time_t)(profile_started(run.profile) / 1000000000);

		strftime(name, sizeof(name), "night-%Y%m%d-%H%M%S", localtime(&second));
		/* The first is named a moment before its run starts. */
		cr_assert(!previous_end || text_starts_with(*file, name), "%s starts at %s", *file,
			  name);
		if (previous_end)
			assert_near((double)profile_started(run.profile) / 1e9, previous_end, 0.3);
		previous_end =
			(double)(profile_started(run.profile) + profile_end_time(run.profile)) /
			1e9;
	}
}

/* At a period of 1, each page that the program touches is a sample. */
Test(rotation, has_each_sample_in_exactly_one_file)
{
	double samples = 0;

	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record --rotate 0.2 --set gpp.event=page-faults --set gpp.event_period=1 "
		 "-- drip");
	name_vector files = list("pitop_*.pitop");

	cr_assert_geq(files.count, 2);
	vector_for_each(file, &files) {
		struct csv functions = report("%s", *file);

		if (csv_find(functions, "function", "touch_page") >= 0)
			samples += csv_number(functions, "function", "touch_page", "samples");
	}
	assert_near(samples, 1000, 0);
}

/* Most of the program's time is in threads that are too short for a sample. */
Test(rotation, has_each_millisecond_in_exactly_one_file)
{
	double milliseconds = 0;

	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("without_bpf pitop record --rotate 0.2 -- brief");
	name_vector files = list("pitop_*.pitop");

	cr_assert_geq(files.count, 2);
	vector_for_each(file, &files)
		milliseconds += csv_sum(report("%s", *file), "self");
	assert_within(milliseconds, truth_process_ms(truth_take()), ADDS_UP_MS);
}

Test(rotation, carries_a_wait_into_the_next_file)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct job job =
		job_start("exec pitop record --enable wait --rotate 2 -o night -- sleep 600");

	await_files("night-*.pitop", 3);
	kill(job.pid, SIGTERM);
	cr_assert_eq(job_wait(&job).status, 128 + SIGTERM);
	const char *second = night_file(1);
	double waited = csv_sum(report("%s --measure wait", second), "self") / 1000;

	cr_assert_float_eq(waited, summary_number(second, "duration_s"), 0.001);
	cr_assert_not_null(strstr(shell_ok("pitop report %s --measure wait", second), "nanosleep"));
}

Test(rotation, repeats_in_each_file_the_levels_that_have_not_changed)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct job job = job_start("exec pitop record --rotate 0.5 -o night -- sleep 600");

	await_files("night-*.pitop", 3);
	kill(job.pid, SIGTERM);
	job_wait(&job);
	const char *second = night_file(1);

	cr_assert_gt(csv_number(report("%s --view memory", second), "process", "sleep", "rss_kb"),
		     0);
	cr_assert_geq(
		csv_number(report("%s --view system-memory", second), "memory", "swap", "last_kb"),
		0);
	cr_assert_eq(csv_number(report("%s --view priorities", second), "thread", "sleep", "nice"),
		     getpriority(PRIO_PROCESS, 0));
}

Test(rotation, removes_only_its_own_oldest_files)
{
	require_right(RIGHT_OWN_PROGRAMS);
	scratch_write("night.pitop", "mine");
	scratch_write("night-20200101-000000.pitop", "of an earlier run");
	struct job job =
		job_start("exec pitop record --rotate 0.3 --keep 3 -o night.pitop -- sleep 600");

	await_files("night-*.pitop", 2);
	const char *replaced = night_file(1);

	shell_ok("echo replaced >new; mv new %s", replaced);
	await_files("night-*.pitop", 5);
	const char *doomed = night_file(2);

	for (uint64_t since = 0; list(doomed).count;)
		cr_assert(keep_waiting(&since));
	kill(job.pid, SIGTERM);
	cr_assert_eq(job_wait(&job).status, 128 + SIGTERM);
	cr_assert_eq(list("night-*.pitop").count, 5);
	cr_assert_str_eq(shell_ok("cat night.pitop night-2020* %s", replaced),
			 "mineof an earlier runreplaced\n");
}

Test(rotation, refuses_what_makes_no_series)
{
	assert_refused(shell("pitop record --keep 2 -- true"), 2, "--keep goes with --rotate");
	assert_refused(shell("pitop record --rotate 1 --keep 0 -- true"), 2, "--keep takes");
	assert_refused(shell("pitop record --rotate 0 -- true"), 2, "--rotate takes");
	assert_refused(shell("pitop record --rotate 1 -o - -- true"), 2, "--rotate writes files");
	assert_refused(shell("pitop record --rotate 1 -o missing/night -- true"), 1,
		       "cannot create missing/night-");
}
