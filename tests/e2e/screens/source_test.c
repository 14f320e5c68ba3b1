/* The Source screen, and inlined functions on the others. */
#include <criterion/criterion.h>

#include "support/inlining.h"
#include "support/made_profile.h"
#include "support/terminal.h"

#ifdef __aarch64__
#define CALL "bl"
#else
#define CALL "callq?"
#endif

static const char *source_folder(void)
{
	return scratch_keep(realpath("tests/programs", NULL));
}

static void record(const char *preparation)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("cp \"$(command -v inlining)\" app && %s && pitop record -o run.pitop -- ./app",
		 preparation);
}

static void choose(const char *function)
{
	terminal_await("leaf");
	terminal_keys("3 /");
	terminal_type(function);
	terminal_keys("Enter a");
	terminal_await("Instructions of %s", function);
}

/* With the sources looked for in the scratch folder's `moved` first. */
static void open_source(const char *function)
{
	shell_ok("pitop config set general.source_paths '%s=moved'", source_folder());
	terminal_start(140, 44, "pitop run.pitop");
	choose(function);
}

Test(source, opens_on_the_hottest_line_beside_its_instructions)
{
	record("true");
	open_source("outer");
	terminal_await_cursor(scratch_text("[6-8][0-9]\\.[0-9] .* %s +middle\\(\\); /\\* outer",
					   inlining_line("outer calls middle")));
	terminal_await("✓ *[0-9.]+ .* 0x[0-9a-f]+ .* inner");
	terminal_keys("Down");
	terminal_await("✓ *[0-9]+\\.[0-9] .*" CALL " .*<leaf>");
	terminal_keys("Tab");
	terminal_await_cursor(
		shell_ok("objdump -d app | sed -n 's/^ *\\([0-9a-f]*\\):.*<leaf>$/0x\\1/p' "
			 "| tr -d '\\n'"));
	terminal_keys("Escape");
	terminal_await_cursor("outer +0x");
}

Test(source, follows_a_live_run_and_shows_an_inlined_function_s_copies)
{
	require_right(RIGHT_OWN_PROGRAMS);
	terminal_start(140, 44, "pitop -- inlining forever");
	terminal_await("inner \\[inlined\\]");
	choose("inner");
	terminal_await_cursor("[0-9]\\.[0-9] .*inner spins");
	terminal_await("[0-9]\\.[0-9] .* 0x[0-9a-f]+ +[a-z]+");
	cr_assert_null(strstr(terminal_screen(), "<leaf>"));
}

Test(source, is_instructions_alone_without_debug_information)
{
	record("strip -g app");
	open_source("outer");
	terminal_await("No source: this code has no debug information");
	terminal_await_cursor("[0-9]\\.[0-9] .* 0x[0-9a-f]+ +[a-z]+");
}

Test(source, shows_nothing_of_a_binary_that_was_rebuilt)
{
	record("true");
	shell_ok("cp \"$(command -v inlining_debug_frame)\" app");
	open_source("outer");
	terminal_await("No source or instructions: the build id of .*app");
	terminal_await_cursor(scratch_text(" %s ", inlining_line("outer calls middle")));
	cr_assert_null(strstr(terminal_screen(), "outer spins"));
	cr_assert_null(strstr(terminal_screen(), "<leaf>"));
}

Test(source, finds_a_binary_that_is_gone_in_the_cache_of_perf)
{
	record("true");
	shell_ok("id=$(readelf -n app | awk '/Build ID/ { print $3 }') && "
		 "install -D app .debug/.build-id/$(echo $id | sed 's,..,&/,')/elf && rm app");
	terminal_start(140, 44, "env HOME=$PWD pitop run.pitop");
	choose("outer");
	terminal_await(CALL " .*<leaf>");
	terminal_await("middle\\(\\); /\\* outer");
}

static void reopen(void)
{
	terminal_keys("Escape");
	terminal_await_gone("Instructions of");
	terminal_keys("a");
}

Test(source, is_taken_from_where_the_setting_says_if_it_can_be_trusted)
{
	record("true");
	shell_ok("mkdir moved && sed 's/outer spins/a \\x1b[31mcopy/' %s/inlining.c "
		 ">moved/inlining.c "
		 "&& touch -d '1 minute' moved/inlining.c",
		 source_folder());
	open_source("outer");
	terminal_await("No source: moved/inlining.c is newer than the binary");
	cr_assert_null(strstr(terminal_screen(), "SPIN"));
	shell_ok("touch -d yesterday moved/inlining.c");
	reopen();
	terminal_await("a \\?\\[31mcopy");
	shell_ok("rm moved/inlining.c && ln -s /proc/self/status moved/inlining.c");
	reopen();
	terminal_await("moved/inlining.c is not a source file");
	/* A FIFO is passed over, for the next place. */
	shell_ok("rm moved/inlining.c && mkfifo moved/inlining.c");
	reopen();
	terminal_await("outer spins");
}

Test(inlines, are_marked_on_screen_and_fold_with_a_key)
{
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("pitop record -o run.pitop -- inlining twins");
	terminal_start(80, 24, "pitop run.pitop");
	terminal_await("helper@other.c ");
	terminal_await("step@inlining.c \\[inlined\\]");
	terminal_keys("f");
	terminal_await(" [12][0-9]\\.[0-9] .* main ");
	terminal_await_gone("\\[inlined\\]");
	terminal_keys("f");
	terminal_await("step@other.c \\[inlined\\]");

	/* A selected function that is folded away gives its place to one that has a row. */
	terminal_keys("4 / step Enter");
	terminal_await("calling the selected function: step");
	terminal_keys("f");
	terminal_await_gone("calling the selected function: step");
	cr_assert_null(strstr(terminal_screen(), "It has no samples"));
}

Test(names, that_are_long_lose_their_middle_on_screen_and_have_it_a_key_away)
{
	struct made_profile made;

	made_profile_init(&made);
	made_profile_sample(&made, 1, "t",
			    scratch_text("first::box<%040d,middle,%0100d>::last()", 0, 0), 1);
	made_profile_save(&made, 2, "run.pitop");
	made_profile_free(&made);
	terminal_start(80, 24, "pitop run.pitop");
	terminal_await("first::box<0+…0*>::last\\(\\)");
	terminal_keys("3 i");
	terminal_await(",middle,");
}
