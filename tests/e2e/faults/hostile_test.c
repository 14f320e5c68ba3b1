/* Names and files that a process has chosen in order to do harm. */
#include <criterion/criterion.h>
#include <ctype.h>
#include <locale.h>
#include <wctype.h>
#include <yajl/yajl_parse.h>

#include "base/text.h"
#include "e2e/binaries/twins.h"
#include "support/terminal.h"

/* A formula, quotes, separators, a new title, a cleared screen, wide and invalid characters. */
#define HOSTILE "=1\";,日本\377\033]2;pwned\a\033[2J\n\r\t\302\233\342\200\256\\end"
#define HARMLESS "=1\";,日本??]2;pwned??[2J?????\\end"

/* As the name of its thread, of its function, of its file and of its folder, and as an argument. */
static void record_hostile_names(void)
{
	require_right(RIGHT_OWN_PROGRAMS);
	scratch_write("name", HOSTILE);
	shell_ok("name=$(cat name) && mkdir \"$name\" && "
		 "objcopy --redefine-sym \"alpha_work=$name\" '%s' \"$name/$name\" && "
		 "pitop record -o run.pitop -- \"$name/$name\" work 60 sh ': \"$0\"' exec "
		 "/bin/true \"$name\"",
		 built_path("tests/programs/twins/alpha"));
}

static void assert_harmless(const char *output, const char *what)
{
	cr_assert_not_null(setlocale(LC_CTYPE, "C.UTF-8"));
	for (const char *at = output; *at;) {
		wchar_t character;
		int length = mbtowc(&character, at, MB_CUR_MAX);

		cr_assert(length > 0 && (character == '\n' || !iswcntrl(character)) &&
				  character != 0x202e,
			  "%s has byte %#x:\n%s", what, *at & 0xff, output);
		at += length;
	}
}

static void assert_no_formula(struct csv table)
{
	for (size_t row = 1; row <= table.row_count; row++)
		for (size_t column = 0; column < CSV_MAX_COLUMNS && table.rows[0][column]; column++)
			cr_assert(table.rows[row][column] && *table.rows[row][column] != '=', "%s",
				  table.text);
}

static void assert_json(const char *text)
{
	yajl_handle parser = yajl_alloc(NULL, NULL, NULL);

	cr_assert(yajl_parse(parser, (const uint8_t *)text, strlen(text)) == yajl_status_ok &&
			  yajl_complete_parse(parser) == yajl_status_ok,
		  "%s", text);
	yajl_free(parser);
}

Test(hostile, names_are_harmless_in_every_table_and_format)
{
	static const char *const views[] = {
		"threads", "binaries", "functions",  "calls",  "callees --function twin_entry",
		"loaded",  "memory",   "priorities", "summary"
	};

	record_hostile_names();
	array_for_each(view, views) {
		const char *json =
			shell_ok("pitop report run.pitop --view %s --format json", *view);
		struct csv csv = report("run.pitop --view %s", *view);

		assert_harmless(shell_ok("pitop report run.pitop --view %s 2>&1", *view), *view);
		assert_harmless(csv.text, *view);
		assert_no_formula(csv);
		assert_harmless(json, *view);
		assert_json(json);
	}
	struct csv functions = report("run.pitop");

	cr_assert_str_eq(csv_text(functions, "function", "'" HARMLESS, "binary"), "'" HARMLESS);
	cr_assert(text_ends_with(csv_text(functions, "function", "'" HARMLESS, "path"),
				 "/" HARMLESS));
	cr_assert(text_ends_with(csv_cell(report("run.pitop --view threads"), 0, "command"),
				 "\\end"));
	assert_harmless(shell_ok("pitop run.pitop 2>&1"), "the load tables");
	assert_harmless(shell("pitop report run.pitop --function \"$(cat name)x\"").err,
			"an error");
}

Test(hostile, names_break_no_folded_line)
{
	record_hostile_names();
	char *folded = scratch_text("%s", shell_ok("pitop export run.pitop --format folded -o -"));

	assert_harmless(folded, "the folded stacks");
	cr_assert(strstr(folded, ";twin_entry;=1\":,日本??]2:pwned??[2J?????\\end "), "%s", folded);
	for (char *line; (line = strsep(&folded, "\n")) && *line;)
		cr_assert(strrchr(line, ' ') && isdigit(strrchr(line, ' ')[1]), "%s", line);
}

Test(hostile, names_neither_reach_the_terminal_nor_push_its_borders)
{
	static const char *const keys[] = { "1", "2", "3", "Enter" };

	record_hostile_names();
	terminal_start(120, 30, "pitop run.pitop");
	cr_assert_not_null(setlocale(LC_CTYPE, "C.UTF-8"));
	array_for_each(key, keys) {
		terminal_keys(*key);
		terminal_await("^│.*日本\\?\\?]2;pwned.*│$");
		terminal_await_gone("^│.*日本[^│]*$");
		const char *row = terminal_await("^│.*日本.*│$");

		cr_assert_eq(text_width(row), 120, "%s", row);
	}
	cr_assert_null(strstr(terminal_command("display -p '#{pane_title}'"), "pwned"));
}

static void check_nameless(struct csv functions)
{
	cr_assert(!samples_of(functions, "alpha_work") && !samples_of(functions, "omega_work") &&
			  strstr(functions.text, "not found"),
		  "%s", functions.text);
}

static void take_the_place_of_a_binary(const char *command, bool root_only)
{
	scene_play((struct scene){
		WAY_COMMAND, root_only, .prepare = "cp alpha app",
		.target = scratch_text("./loader wait sh '" STOP_PITOP
				       "; ./app work 25; rm app; %s; " CONTINUE_PITOP "' hold",
				       command),
		.check = check_nameless });
}

Test(hostile, a_fifo_or_a_link_takes_the_place_of_a_binary)
{
	take_the_place_of_a_binary("mkfifo app", false);
	take_the_place_of_a_binary("ln -s /dev/zero app", false);
	take_the_place_of_a_binary("ln -s omega app", false);
	take_the_place_of_a_binary("ln -s app app", false);
}

/* With the numbers of /dev/zero, which never ends. */
Test(hostile, a_device_takes_the_place_of_a_binary)
{
	if (shell("mknod node c 1 5").status)
		cr_skip_test("this user may not make device nodes");
	take_the_place_of_a_binary("mknod app c 1 5", true);
}
