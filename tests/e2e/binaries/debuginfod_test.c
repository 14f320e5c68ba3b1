/* Debug files from a server of the test's own, on loopback. */
#include <criterion/criterion.h>
#include <signal.h>

#include "support/inlining.h"
#include "support/terminal.h"

#define BUILD_ID_OF(file) "$(readelf -n " file " | sed -n 's/.*Build ID: //p')"

struct server {
	struct job job;
	const char *environment; /* for `env` */
	const char *path;	 /* of the program's debug file */
};

/* The server has the debug file of `app`, which is stripped, and the dwz file of that. */
static struct server start_server(void)
{
	struct server server;

	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("cp \"$(command -v inlining_timed)\" app && cp app twin && "
		 "if dwz -m common app twin && test -s common; then "
		 "install -D common buildid/" BUILD_ID_OF("common") "/debuginfo && rm common; fi");
	server.path = shell_ok("printf buildid/%%s/debuginfo " BUILD_ID_OF("app"));
	shell_ok("install -D app %s && strip app", server.path);
	server.job = job_start("exec file_server");
	job_await_output(&server.job, "is the port");
	server.environment =
		scratch_text("no_proxy=127.0.0.1 DEBUGINFOD_CACHE_PATH=\"$PWD/cache\" "
			     "DEBUGINFOD_URLS=http://127.0.0.1:%ld",
			     strtol(scratch_read(server.job.out_path, NULL), NULL, 10));
	return server;
}

/* It answers once the file `hold` is gone. */
static struct server start_held_server(void)
{
	struct server server = start_server();

	scratch_write("hold", "");
	return server;
}

Test(debuginfod, names_that_come_after_the_program_has_ended_are_in_the_recording)
{
	struct server server = start_held_server();
	struct job recording = job_start("exec env %s pitop record -o run.pitop -- "
					 "sh -c './app nested; echo ended'",
					 server.environment);

	job_await_output(&recording, "ended");
	job_await_output(&server.job, server.path);
	shell_ok("rm hold");
	cr_assert_eq(job_wait(&recording).status, 0);
	assert_has_inlines("run.pitop");
}

Test(debuginfod, never_holds_up_the_screen_and_renames_its_rows)
{
	struct server server = start_held_server();

	terminal_start(120, 30, "env %s pitop -- ./app forever", server.environment);
	terminal_await("app\\+0x");
	shell_ok("rm hold");
	terminal_await("inner \\[inlined\\]");
	terminal_await_gone("[1-9][0-9]\\.[0-9] .* app\\+0x");
}

Test(debuginfod, still_renames_a_live_run_that_has_ended)
{
	struct server server = start_held_server();

	terminal_start(120, 30, "env %s pitop -- ./app nested", server.environment);
	terminal_await("Whole run +0");
	shell_ok("rm hold");
	terminal_await("inner \\[inlined\\]");
	terminal_keys("w");
	terminal_await("Saved");
	assert_has_inlines("pitop_1.pitop");
}

Test(debuginfod, is_given_up_when_the_user_ends_the_recording)
{
	struct server server = start_held_server();
	struct job recording = job_start("exec env %s pitop record -o run.pitop -- ./app forever",
					 server.environment);

	job_await_output(&server.job, server.path);
	kill(recording.pid, SIGTERM);
	cr_assert(strstr(job_wait(&recording).err, "Gave up waiting for debuginfod"));
	cr_assert(strstr(report("run.pitop").text, "app+0x"));
}

Test(debuginfod, is_not_believed_when_it_sends_another_file)
{
	struct server server = start_server();

	shell_ok("cp \"$(command -v inlining_debug_frame)\" %s", server.path);
	struct outcome outcome =
		shell("env %s pitop record -o run.pitop -- ./app", server.environment);

	cr_assert(strstr(outcome.err, "does not match"), "%s", outcome.err);
	cr_assert_eq(csv_find(report("run.pitop"), "function", "outer"), -1);
}
