/* The commands' files, statuses and errors. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "support/made_profile.h"
#include "support/report.h"
#include "support/terminal.h"

static void record_something(void)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record -o run.pitop -- corners mangled");
}

Test(usage, help_and_version)
{
	cr_assert_str_eq(shell_ok("pitop --version"), "pitop " PITOP_VERSION "\n");
	cr_assert(strstr(shell_ok("pitop --help"), "pitop -p PID"));
	cr_assert(strstr(shell_ok("pitop report --help"), "callers"));
	cr_assert(strstr(shell_ok("pitop record -h"), "--duration"));
	cr_assert_str_eq(shell_ok("pitop help"), shell_ok("pitop --help"));
	cr_assert_str_eq(shell_ok("pitop help diff"), shell_ok("pitop diff --help"));
}

Test(usage, mistakes_name_their_cause_and_give_status_2)
{
	static const char *const cases[][2] = {
		{ "recrod -a", "did you mean pitop record?" },
		{ "sleep 1", "pitop -- sleep 1" },
		{ "echo \"it's\" ''", "pitop -- echo 'it'\\''s' ''" },
		{ "4120", "pitop -p 4120" },
		{ "record", "say what to record" },
		{ "record -a -p 1", "only one of" },
		{ "record --", "command after -- is missing" },
		{ "record sleep 1", "goes after --" },
		{ "record -a -d soon", "\"soon\"" },
		{ "record -a -o", "-o needs a value" },
		{ "record -a --backend dtrace", "dtrace" },
		{ "-p firefox", "not a process id" },
		{ "report", "recording to read is missing" },
		{ "report a b", "unexpected argument \"b\"" },
		{ "report a --veiw calls", "did you mean --view?" },
		{ "report a --view hot", "threads, binaries, functions" },
		{ "report a --view callers", "needs --function" },
		{ "report a --format xml", "table, csv or json" },
		{ "report a --top 0", "--top" },
		{ "export a --format svg", "folded" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(shell("pitop %s", cases[i][0]), 2, cases[i][1]);
	cr_assert_str_empty(shell_ok("ls"));
}

Test(record, that_cannot_start_loses_nothing_and_leaves_nothing)
{
	require_right(RIGHT_OWN_PROGRAMS);
	const char *precious = scratch_write("precious", "keep me");

	assert_refused(shell("pitop record -o precious -- no-such-command"), 1,
		       "no-such-command: no such command");
	assert_refused(shell("pitop record -o precious -p 4194999"), 1, "no such process: 4194999");
	assert_refused(shell("pitop record -- ./precious"), 1, "Permission denied");
	assert_refused(shell("pitop record -o missing/x -- touch ran"), 1, "missing/x");
	cr_assert_str_eq(scratch_read(precious, NULL), "keep me");
	cr_assert_str_eq(shell_ok("ls"), "precious\n");
}

Test(record, without_permission_gives_the_fix)
{
	const char *user = as_ordinary_user();

	if (strtol(shell_ok("cat /proc/sys/kernel/perf_event_paranoid"), NULL, 10) < 1 ||
	    shell("%s true", user).status || (geteuid() && has_right(RIGHT_SYSTEM)))
		cr_skip_test("there is no user here who lacks the right");
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("cp \"$(command -v pitop)\" .");
	struct outcome system = shell("%s ./pitop record -a -o 'my file'", user);

	assert_refused(system, 1, "sudo sysctl kernel.perf_event_paranoid=0");
	assert_refused(system, 1, "sudo ./pitop record -a -o 'my file'");
	assert_refused(shell("%s ./pitop record -p 1", user), 1, "sudo ./pitop record -p 1");
}

Test(record, passes_on_the_status_and_the_streams_of_its_command)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct outcome outcome =
		shell("echo in | pitop record -- sh -c 'cat; echo err >&2; exit 7'");

	assert_refused(outcome, 7, "err\n");
	cr_assert_str_eq(outcome.out, "in\n");
	cr_assert_eq(shell("pitop record -- sh -c 'kill -TERM $$'").status, 128 + SIGTERM);
	/* It inherits no blocked signal and no descriptor. */
	cr_assert_str_eq(
		shell_ok("pitop record -- sh -c 'grep SigBlk /proc/self/status; ls /proc/self/fd'"),
		shell_ok("sh -c 'grep SigBlk /proc/self/status; ls /proc/self/fd'"));
	cr_assert_str_eq(shell_ok("stat -c '%%n %%a' *"),
			 "pitop_1.pitop 600\npitop_2.pitop 600\npitop_3.pitop 600\n");
}

Test(record, ends_its_command_and_its_stubborn_child_when_the_time_is_up)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct outcome outcome =
		shell("pitop record -d 2 -o run.pitop -- sh -c "
		      "'(trap \"\" TERM; exec sleep 600) & echo $$ $! >pids; wait'");

	assert_refused(outcome, 0, "the command was still running, and has been ended");
	await_ended("$(cat pids)");
}

Test(record, lets_its_command_clean_up_after_ctrl_c)
{
	require_right(RIGHT_OWN_PROGRAMS);
	scratch_write("slow.sh", "trap 'until [ -e go ]; do sleep 0.1; done; exit 7' INT\n"
				 "echo ready; while :; do sleep 0.1; done\n");
	terminal_start(80, 24, "pitop record -- sh slow.sh");
	terminal_await("ready");
	terminal_keys("C-c");
	terminal_await("waiting for the command");
	scratch_write("go", "");
	terminal_await("exit status 7");
}

Test(record, streams_and_moves_the_output_of_its_command_aside)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct outcome outcome = shell("pitop record -o - -- sh -c 'echo hello; corners mangled' | "
				       "pitop report - --top 1 --format csv");

	assert_refused(outcome, 0, "hello");
	cr_assert_str_eq(csv_cell(csv_parse(outcome.out), 0, "function"),
			 "shapes::area(int, char const*)");
}

Test(record, keeps_no_environment_and_by_a_setting_no_arguments)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record --set general.record_arguments=false -o run.pitop -- "
		 "sh -c 'corners nasty s3cret' s3cret");
	cr_assert_null(strstr(shell_ok("pitop run.pitop; pitop report run.pitop --view summary"),
			      "s3cret"));
}

Test(record, says_when_the_disk_is_full)
{
	require_right(RIGHT_OWN_PROGRAMS);
	assert_refused(shell("pitop record -o /dev/full -- true"), 1, "No space left on device");
}

Test(record, can_be_stopped_while_nobody_reads_its_pipe)
{
	static const char full[1 << 20];
	const char *path = scratch_path("pipe");

	require_right(RIGHT_OWN_PROGRAMS);
	cr_assert_eq(mkfifo(path, 0600), 0);
	AUTO_CLOSE int pipe = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	struct job job = job_start("exec pitop record -o pipe -- steady");

	for (uint64_t since = 0; poll(&(struct pollfd){ pipe, POLLIN }, 1, 0) < 1;)
		cr_assert(keep_waiting(&since));
	while (write(pipe, full, sizeof(full)) > 0 || write(pipe, full, 1) > 0)
		continue;
	for (uint64_t since = 0; !strstr(scratch_read(job.err_path, NULL), "gave up");) {
		kill(job.pid, SIGINT);
		cr_assert(keep_waiting(&since));
	}
	cr_assert_eq(job_wait(&job).status, 1);
}

Test(recording, opens_with_a_warning_after_a_kill)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct job job = job_start("exec pitop record -o run.pitop -- steady");

	await_report(&job, "run.pitop --function back_work");
	kill(job.pid, SIGKILL);
	job_wait(&job);
	struct outcome outcome = shell("pitop report run.pitop");

	assert_refused(outcome, 0, "warning: run.pitop is cut short");
	cr_assert(strstr(outcome.out, "shared_leaf"));
}

Test(report, refuses_what_is_no_recording)
{
	scratch_write("notes.txt", "These are some notes.\n");
	scratch_write("empty", "");
	scratch_write_bytes("future", "\x89PITOP\r\n\x63\0\0\0", 12);
	assert_refused(shell("pitop report notes.txt"), 1, "notes.txt is not a pitop recording");
	assert_refused(shell("pitop notes.txt"), 1, "notes.txt is not a pitop recording");
	assert_refused(shell("pitop report empty"), 1, "empty is empty");
	assert_refused(shell("pitop report future"), 1, "format version 99");
	assert_refused(shell("pitop report gone.pitop"), 1, "gone.pitop: No such file");
	assert_refused(shell("pitop report ."), 1, "Is a directory");
}

Test(report, refuses_what_the_recording_does_not_have)
{
	static const char *const cases[][2] = {
		{ "--from 9999", "outside the run, which lasts from 0 to" },
		{ "--function demo::spim", "did you mean demo::spin?" },
		{ "--view callers --function qqqq", "--view functions lists them" },
		{ "--thread cornres", "did you mean corners?" },
		{ "--binary libnone.so", "no binary \"libnone.so\"" },
		{ "--measure joy", "it has cpu" },
		{ "--measure syscalls", "--enable swi" },
	};

	record_something();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(shell("pitop report run.pitop %s", cases[i][0]), 1, cases[i][1]);
	assert_refused(shell("pitop report run.pitop --from 0.2 --to 0.1"), 2, "not before");
	assert_refused(shell("pitop report run.pitop --from noon"), 2, "\"noon\" is not a time");
	assert_refused(shell("pitop report run.pitop >/dev/full"), 1, "No space left");
}

Test(report, has_the_columns_that_scripts_expect)
{
	static const char *const headings[][2] = {
		{ "threads", "load_pct,cpu_pct,samples,thread,tid,process,pid,command\n" },
		{ "binaries", "load_pct,cpu_pct,samples,binary,path,language\n" },
		{ "functions", "load_pct,total_pct,cpu_pct,samples,self,total,function,start,"
			       "binary,path,inlined,variant,language,own_caller\n" },
		{ "calls", "is_called_pct,is_caller_pct,called_samples,caller_samples,total_pct,"
			   "function,start,binary,path,inlined,variant,language\n" },
		{ "callers", "calls_pct,samples,total_pct,is_caller_pct,is_called_pct,function,"
			     "start,binary,path,inlined,variant,language\n" },
		{ "summary", "key,value\nbackend," },
		{ "loaded", "time_s,binary,start,size,build_id," },
	};

	record_something();
	for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
		cr_assert(text_starts_with(report("--view %s run.pitop --function demo::spin",
						  headings[i][0])
						   .text,
					   headings[i][1]),
			  "%s", headings[i][0]);
	cr_assert_str_eq(
		csv_text(report("run.pitop --view loaded"), "binary", "corners", "build_id"),
		shell_ok("readelf -n \"$(command -v corners)\" | sed -n 's/.*Build ID: //p' | tr "
			 "-d '\\n'"));
}

Test(export, never_overwrites_its_own_recording_or_a_file_on_an_error)
{
	record_something();
	scratch_write("out", "keep me");
	assert_refused(shell("pitop export run.pitop --format folded -o run.pitop"), 1,
		       "the recording itself");
	assert_refused(shell("pitop export run.pitop --format folded --thread x -o out"), 1,
		       "no thread");
	cr_assert_str_eq(shell_ok("cat out"), "keep me");
	shell_ok("pitop export run.pitop --format folded --function demo::spin -o out");
	cr_assert_str_eq(
		shell_ok("grep -c . out; grep -c ';has_mangled_callees;demo::spin [0-9.]*$' out"),
		"1\n1\n");
}

Test(live, prints_the_load_tables_where_there_is_no_terminal)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct job steady = job_start("exec steady");
	const char *out = shell_ok("pitop -- corners mangled");

	cr_assert(strstr(out, "\nThreads\n") && strstr(out, "\nBinaries\n") &&
			  strstr(out, "demo::spin"),
		  "%s", out);
	job_await_output(&steady, "ready");
	cr_assert(strstr(shell_ok("pitop -p %d -d 1", steady.pid), "shared_leaf"));
}

/* main() calls __strlen_avx2() in the first second, and strlen() in the next. */
static void make_two_samples(void)
{
	struct made_profile made;

	made_profile_init(&made);
	made_profile_sample(&made, 500 * NS_PER_MS, "app", "main __strlen_avx2", NS_PER_MS);
	made_profile_sample(&made, 1500 * NS_PER_MS, "app", "main strlen", NS_PER_MS);
	made_profile_save(&made, 3 * NS_PER_SECOND, "run.pitop");
	made_profile_free(&made);
}

Test(report, says_why_a_table_is_empty)
{
	make_two_samples();
	assert_refused(shell("pitop report run.pitop --to 1 --view callers --function strlen"), 0,
		       "strlen is in none of the chosen samples; did you mean __strlen_avx2?");
	assert_refused(shell("pitop report run.pitop --from 2"), 0, "no samples in this interval");
	assert_refused(shell("pitop report run.pitop --view threads --function main"), 0,
		       "not as callers");
	cr_assert_str_empty(shell("pitop report run.pitop --view callees --function strlen").err);
}

Test(report, tells_a_lost_sample_from_lost_records_of_waits)
{
	struct made_profile made;

	made_profile_init(&made);
	struct batch *batch = &made.recorder.batch;
	uint32_t wait = recorder_measure(
		&made.recorder, (struct measure_record){ recorder_string(&made.recorder, "wait"),
							 .is_time = true, .is_span = true });

	vector_push(&batch->measurings, (struct measuring_record){ 0, wait, true });
	vector_push(&batch->losses, (struct loss_record){ NS_PER_MS, 1, .measure = made.measure });
	vector_push(&batch->losses, (struct loss_record){ NS_PER_MS, 1200, .measure = wait });
	made_profile_save(&made, NS_PER_SECOND, "run.pitop");
	made_profile_free(&made);
	assert_refused(shell("pitop report run.pitop"), 0, "1 sample was lost, and is in no table");
	assert_refused(shell("pitop report run.pitop --measure wait"), 0,
		       "1,200 records were lost, so some waits may be missing");
}

Test(usage, that_would_pass_unnoticed_earns_a_warning)
{
	make_two_samples();
	assert_refused(shell("pitop report run.pitop --group process"), 0, "only --view threads");
	cr_assert_str_empty(shell("pitop report run.pitop --group process --view threads").err);
	assert_refused(shell("pitop -d 1 run.pitop"), 0, "-d does not apply to a file");
	assert_refused(shell("pitop export run.pitop -o run.svg"), 0, "run.svg gets folded stacks");
	cr_assert_str_empty(shell("pitop export run.pitop -o run.svg --format folded").err);
	cr_assert_str_empty(shell("pitop export run.pitop -o run.folded").err);
}

Test(usage, a_program_in_place_of_a_recording_shows_how_to_run_it)
{
	shell_ok("printf '#!/bin/sh\\nexit 0\\n' >'my app' && chmod +x 'my app'");
	assert_refused(shell("pitop 'my app'"), 1, "pitop -- './my app'");
}
