/* The screens, in a real terminal. */
#include <criterion/criterion.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "support/made_profile.h"
#include "support/report.h"
#include "support/terminal.h"
#include "support/truth.h"

static void open_recording_of(const char *command, int width, int height)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record -o run.pitop -- %s", command);
	terminal_start(width, height, "pitop run.pitop");
	terminal_await("Whole run");
}

static void search(const char *text)
{
	terminal_keys("/");
	terminal_type(text);
	terminal_keys("Enter");
	terminal_await_cursor(text);
}

/* The first number of a row. */
static double leading_number(const char *row)
{
	return strtod(row + strcspn(row, "0123456789"), NULL);
}

Test(screens, drill_from_a_thread_to_a_function_and_walk_its_calls)
{
	open_recording_of("shares", 100, 40);
	struct truth truth = truth_take();
	struct range leaf = truth_self_ms(truth, "*_leaf");

	assert_within(leading_number(terminal_await("^│.* leaf +(0x[0-9a-f]+ +)?shares")),
		      truth_self_pct(truth, "*_leaf"), 2);
	search("callers");
	terminal_keys("Enter");
	terminal_await("Binaries in callers");
	terminal_await("✓.* callers ");
	terminal_await_gone("library_work");
	terminal_keys("Enter");
	terminal_await("Functions in callers › shares");
	terminal_await_cursor("leaf");
	terminal_keys("Enter");
	terminal_await("Select One Function");
	terminal_await("Is Called %% +Is Caller %%");
	terminal_await("Functions calling the selected function: leaf");
	terminal_keys("Tab");
	assert_within(leading_number(terminal_await_cursor("big_caller")),
		      range_pct(truth_self_ms(truth, "big_leaf"), leaf), 2);
	terminal_keys("j");
	assert_within(leading_number(terminal_await_cursor("small_caller")),
		      range_pct(truth_self_ms(truth, "small_leaf"), leaf), 2);
	terminal_keys("Enter");
	terminal_await("Functions called by the selected function: small_caller");
	terminal_await_cursor("run_callers");
	terminal_keys("Enter Tab");
	terminal_await("Functions called by the selected function: run_callers");
	terminal_await_cursor("big_caller");
	terminal_keys("Escape");
	terminal_await("selected function: small_caller");
	terminal_keys("Escape");
	terminal_await("selected function: leaf");
	terminal_await_cursor("small_caller");
	terminal_keys("Escape");
	terminal_await("Functions in callers › shares");
	terminal_keys("Escape");
	terminal_await("Functions in callers ─");
	terminal_keys("Escape");
	terminal_await("library_work");
	terminal_keys("q");
	terminal_await("exit status 0");
}

Test(screens, edit_a_search_as_they_do_a_field)
{
	struct made_profile made;

	made_profile_init(&made);
	made_profile_sample(&made, NS_PER_MS, "app", "main parse", 3 * NS_PER_MS);
	made_profile_sample(&made, 2 * NS_PER_MS, "app", "main render", NS_PER_MS);
	made_profile_save(&made, NS_PER_SECOND, "run.pitop");
	made_profile_free(&made);
	terminal_start(80, 24, "pitop run.pitop");
	terminal_await("Recorded 00:01 .* 2 samples");
	terminal_keys("3 / rnder");
	terminal_await("Search +rnder +\\(no match\\) *$");
	terminal_keys("Home Right e");
	terminal_await("Search +render *$");
	terminal_keys("End C-w mai Enter");
	terminal_await_cursor("main");
}

Test(screens, pass_on_a_recordings_advice_on_nameless_code)
{
	struct made_profile made;

	made_profile_init(&made);
	made_profile_sample(&made, 0, "node", "main", NS_PER_MS);
	recorder_fact(&made.recorder, "jit_names", "start node with --perf-basic-prof");
	made_profile_save(&made, NS_PER_SECOND, "run.pitop");
	made_profile_free(&made);
	terminal_start(80, 24, "pitop run.pitop");
	terminal_await("start node with --perf-basic-prof");
}

Test(screens, pick_in_any_order_sort_group_and_merge)
{
	open_recording_of("shares", 140, 40);
	terminal_keys("3");
	search("library_work");
	terminal_keys("t");
	terminal_await("Threads in library_work");
	assert_within(leading_number(terminal_await("^│.* library +[0-9]+ ")),
		      truth_self_pct(truth_take(), "library_work"), 2);
	terminal_await_gone(" callers +[0-9]+ ");
	search("recurse");
	terminal_keys("t");
	terminal_await("Threads in library_work \\+1");
	terminal_await(" shares +[0-9]+ ");
	terminal_keys("Escape");
	terminal_await(" callers +[0-9]+ ");

	terminal_keys("1 > > > > Home");
	terminal_await("Thread▴|TID▴|Samples▾");
	terminal_click_on("Thread  ");
	terminal_keys("Home");
	/* Unsampled time whose thread is not known has a row of its own. */
	terminal_await_cursor("callers|\\[unknown thread]");
	terminal_keys("End");
	terminal_await_cursor("shares");
	terminal_keys("I Home");
	terminal_await("Thread▾");
	terminal_await_cursor("shares");

	terminal_keys("g");
	assert_near(leading_number(terminal_await("shares \\(3 threads\\)")), 100, 0);
	terminal_keys("g g");
	terminal_await("Threads by CPU");
	terminal_keys("% %");
	terminal_await("\\([0-9]+ under 1%%\\)");
}

/* 20 s at a fifth of a core, and one core more from 4 to 5 s and from 14 to 14.5 s. */
static void open_recording_with_spikes(void)
{
	struct made_profile made;

	made_profile_init(&made);
	for (uint64_t ms = 0; ms < 20000; ms++) {
		if (ms % 5 == 0)
			made_profile_sample(&made, ms * NS_PER_MS, "calm", "main routine",
					    NS_PER_MS);
		if (ms / 1000 == 4)
			made_profile_sample(&made, ms * NS_PER_MS, "busy", "main first_spike",
					    NS_PER_MS);
		if (ms / 500 == 28)
			made_profile_sample(&made, ms * NS_PER_MS, "busy", "main second_spike",
					    NS_PER_MS);
	}
	/* Noon, UTC. */
	vector_push(&made.recorder.batch.origins,
		    (struct origin_record){ 12ULL * 3600 * NS_PER_SECOND });
	made_profile_save(&made, 20 * NS_PER_SECOND, "run.pitop");
	made_profile_free(&made);
	terminal_start(111, 30, "TZ=UTC pitop run.pitop && pitop pitop_1.pitop");
	terminal_await("Whole run 0.0–20.0 s");
}

Test(screens, rewind_to_a_spike_zoom_and_mark_it)
{
	open_recording_with_spikes();
	terminal_keys("n");
	terminal_await(" 4.0–5.0 s");
	terminal_await("^│ +83.3 .* 1,000 .* first_spike");
	terminal_await_gone("second_spike");
	terminal_keys("n");
	terminal_await(" 14.00–14.50 s");
	terminal_await("^│ +83.3 .* 500 .* second_spike");
	terminal_keys("n");
	terminal_await("No later spike");
	terminal_keys("N m Left");
	terminal_await("▲");
	terminal_await("^│ +78.9 .* 750 .* first_spike");
	terminal_keys("+");
	terminal_await("^│ +71.4 .* 1,000 .* first_spike");
	terminal_keys("M - z z z");
	terminal_await(" 4.0–5.0 s");
	terminal_await("3.5s.*\\[═.*═\\].*5.5s");
	terminal_keys("Z Z Z T");
	terminal_await("12:00:04.0–12:00:05.0");
	terminal_await(" 12:00:15");
	terminal_keys("w");
	terminal_await("Saved 20.0 s in .*pitop_1.pitop");
	terminal_keys("q");
	terminal_await("Whole run 0.0–20.0 s");
	terminal_await("▲");
	cr_assert_eq(summary_number("pitop_1.pitop", "samples"), 5500);
}

/* Of eight parts, the first spike fills some of the second. In 4 to 5 s it fills them all. */
Test(screens, draw_the_trends_of_an_interval_that_was_chosen_on_another_screen)
{
	open_recording_with_spikes();
	terminal_await(" 1,000  +▆ {7,}first_spike");
	terminal_keys("5 n");
	terminal_await(" 4.0–5.0 s");
	terminal_keys("3");
	terminal_await(" 1,000  +(▆){8} +first_spike");
}

Test(screens, follow_the_mouse)
{
	open_recording_with_spikes();
	terminal_click_on("second_spike");
	terminal_await_cursor("second_spike");
	terminal_click_on("second_spike");
	terminal_await("selected function: second_spike");
	terminal_click_on("Threads");
	terminal_await("╭ Binaries");
	terminal_type("\033[<64;20;20M");
	terminal_await_cursor("routine");
	/* The timeline has 100 columns, from the eleventh on. */
	terminal_type("\033[<0;21;2M\033[<0;40;2m");
	terminal_await(" 2.0–6.0 s");
	terminal_click(80, 1);
	terminal_await(" 12.0–16.0 s");
	terminal_click_on("Help");
	terminal_await("╭ Keys");
}

Test(screens, show_a_command_live_and_ask_before_ending_it)
{
	require_right(RIGHT_OWN_PROGRAMS);
	terminal_start(80, 24,
		       "pitop -- sh -c 'echo $$ >pid; printf \"\\033[31mred\\033[2J alert\\n\" "
		       ">&2; exec steady'");
	terminal_await("Profiling.* %s", best_backend());
	terminal_await("Output │ red alert");
	terminal_await("^│.* back_work ");
	search("front");
	terminal_keys("Enter Enter Enter");
	terminal_await("selected function: shared_leaf");
	terminal_await("^│ +(7[0-9]|80)\\..* often ");

	terminal_keys("Space");
	const char *paused = strstr(terminal_await("Paused"), "Paused");
	const char *samples = strstr(terminal_await("samples"), best_backend());

	terminal_await_gone("%s", samples);
	terminal_await("%s", paused);
	terminal_keys("L");
	terminal_await("Live");

	terminal_keys("o");
	terminal_await_cursor("ready");
	terminal_keys("w");
	terminal_await("Saved");
	struct outcome saved =
		shell("pitop report pitop_1.pitop --view callers --function shared_leaf");

	cr_assert(strstr(saved.out, "seldom") && !strstr(saved.err, "cut short"), "%s", saved.err);

	terminal_keys("C-c");
	terminal_await("Press q again");
	terminal_keys("1");
	terminal_await_gone("Press q again");
	shell_ok("kill -0 $(cat pid)");
	terminal_keys("q q");
	terminal_await("exit status 0");
	cr_assert_neq(shell("kill -0 $(cat pid)").status, 0);
}

Test(screens, keep_the_whole_run_when_the_target_ends)
{
	require_right(RIGHT_OWN_PROGRAMS);
	terminal_start(120, 30, "pitop -- sh -c 'phases; exit 3'");
	terminal_await("Ended .*status 3");
	terminal_await("Whole run 0\\.0–");
	const char *load = terminal_await("first_phase");
	struct truth truth = truth_take();
	char *total;

	assert_within(strtod(load + strcspn(load, "0123456789"), &total),
		      truth_self_pct(truth, "first_phase"), 2);
	assert_within(leading_number(total), truth_total_pct(truth, "first_phase"), 2);
	terminal_keys("q");
	terminal_await("exit status 0");
}

Test(screens, keep_the_cursor_on_its_row_while_rows_reorder)
{
	require_right(RIGHT_OWN_PROGRAMS);
	terminal_start(100, 30,
		       "pitop -- sh -c 'corners mangled; until [ -e go ]; do sleep 0.1; done; exec "
		       "steady'");
	terminal_keys("0 3");
	terminal_await("demo::spin");
	search("demo::spin");
	scratch_write("go", "");
	terminal_await("^│ +[4-9][0-9]\\..* shared_leaf");
	terminal_await_cursor("demo::spin");
}

Test(screens, leave_an_attached_process_running_and_the_terminal_as_it_was)
{
	require_right(RIGHT_OWN_PROGRAMS);
	struct job steady = job_start("exec steady");

	job_await_output(&steady, "ready");
	terminal_start(100, 30, "PS1='ready> ' bash --norc --noediting");
	terminal_await("ready>");
	terminal_type(scratch_text("stty -g >before; pitop -p %d\n", steady.pid));
	terminal_await("shared_leaf");
	terminal_keys("C-z");
	terminal_await("Stopped");
	cr_assert_str_eq(
		terminal_command("display -p '#{alternate_on}#{mouse_any_flag}#{cursor_flag}'"),
		"001\n");
	terminal_type("fg; echo \"gave $?\"; stty -g | cmp - before && echo 'same' 'settings'\n");
	terminal_await("shared_leaf");
	terminal_keys("q");
	terminal_await("gave 0");
	terminal_await("same settings");
	cr_assert_str_eq(
		terminal_command("display -p '#{alternate_on}#{mouse_any_flag}#{cursor_flag}'"),
		"001\n");
	cr_assert_eq(kill(steady.pid, 0), 0);
}

Test(screens, end_with_their_terminal)
{
	require_right(RIGHT_OWN_PROGRAMS);
	/* LeakSanitizer can hang when the terminal closes. */
	terminal_start(
		80, 24,
		"ASAN_OPTIONS=detect_leaks=0 pitop -- sh -c 'echo $$ $PPID >pids; exec sleep 600'");
	terminal_await("Profiling");
	for (uint64_t since = 0; shell("test -s pids").status;)
		cr_assert(keep_waiting(&since));
	terminal_command("kill-pane");
	await_ended("$(cat pids)");
}

Test(screens, live_through_every_size_on_every_screen)
{
	static const int sizes[][2] = { { 20, 4 },  { 1, 1 },  { 39, 9 },
					{ 300, 3 }, { 7, 60 }, { 200, 50 } };

	open_recording_of("corners nasty", 80, 24);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		terminal_resize_to(sizes[i][0], sizes[i][1]);
		terminal_keys(
			"1 Enter Tab > Left z + 2 t 3 Enter Tab i y ? Down y / a Enter o g 0 1");
	}
	terminal_await("=1;\"a\",\\?\\[2J");
	terminal_await("Function Start.* In Binary.* Path of Binary");
	terminal_resize_to(20, 4);
	terminal_await_gone("Function Start");
	terminal_await("q Quit");
	terminal_keys("q");
	terminal_await("exit status 0");
}

Test(screens, are_plain_ascii_without_colour_where_asked)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record -o run.pitop -- corners mangled");
	terminal_start(80, 24, "LC_ALL=C NO_COLOR=1 pitop run.pitop");
	terminal_keys("Enter");
	terminal_await("\\+ Functions in corners -+\\+");
	terminal_await_gone("[^ -~]");
	cr_assert_null(strstr(terminal_command("capture-pane -ep"), "38;5"));
}

Test(screens, show_all_their_keys_on_one_small_screen)
{
	open_recording_of("true", 80, 24);
	terminal_keys("?");
	terminal_await("╭ Keys");
	terminal_await("Space +pause");
	terminal_await("q F10 +quit");
	terminal_keys("Escape");
	terminal_await_gone("╭ Keys");
}

Test(screens, offer_own_processes_to_a_user_who_may_not_see_the_system)
{
	const char *user = as_ordinary_user();
	long paranoid = strtol(shell_ok("cat /proc/sys/kernel/perf_event_paranoid"), NULL, 10);

	require_right(RIGHT_OWN_PROGRAMS);
	if (paranoid < 1 || paranoid > 2 || shell("%s true", user).status ||
	    (geteuid() && has_right(RIGHT_SYSTEM)))
		cr_skip_test("there is no user here with that right alone");
	shell_ok("cp \"$(command -v pitop)\" \"$(command -v steady)\" .");
	struct job steady = job_start("exec %s ./steady", user);

	job_await_output(&steady, "ready");
	terminal_start(100, 30, "%s ./pitop", user);
	terminal_await("Your processes");
	search(scratch_text("%d", steady.pid));
	terminal_keys("Enter");
	terminal_await("steady.*Profiling");
	terminal_await("shared_leaf");
}

Test(screens, open_on_the_whole_system)
{
	require_right(RIGHT_SYSTEM);
	struct job steady = job_start("exec steady");

	job_await_output(&steady, "ready");
	terminal_start(200, 50, "pitop");
	terminal_await("whole system.*Profiling");
	terminal_await(" front .* %d ", steady.pid);
	terminal_keys("F10");
	terminal_await("exit status 0");
}
