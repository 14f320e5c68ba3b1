#include "fuzz/monkey.h"

#include <curses.h>
#include <unistd.h>

#include "base/file.h"
#include "sampling/samplers/samplers.h"
#include "support/scratch.h"
#include "ui/app.h"

#define FIRST_SPECIAL_KEY 0x80
#define WIDEST 200
#define TALLEST 60

static struct input take_input(struct fuzz_bytes *actions, uint8_t action)
{
	/* The keys for walking through tables and dialogs come up most often. */
	static const uint32_t special[] = {
		KEY_CODE_ENTER,	  KEY_CODE_ENTER,    KEY_CODE_ENTER,	  KEY_CODE_ESCAPE,
		KEY_CODE_ESCAPE,  KEY_CODE_ESCAPE,   KEY_CODE_DOWN,	  KEY_CODE_DOWN,
		KEY_CODE_UP,	  KEY_CODE_LEFT,     KEY_CODE_RIGHT,	  KEY_CODE_PAGE_UP,
		KEY_CODE_HOME,	  KEY_CODE_END,	     KEY_CODE_PAGE_DOWN,  KEY_CODE_TAB,
		KEY_CODE_DELETE,  KEY_CODE_BACK_TAB, KEY_CODE_BACKSPACE,  KEY_CODE_PRESS,
		KEY_CODE_RELEASE, KEY_CODE_WHEEL_UP, KEY_CODE_WHEEL_DOWN, L'語',
		L'\u0301',
	};
	struct input input = { action };

	if (action >= FIRST_SPECIAL_KEY)
		input.key = special[(action - FIRST_SPECIAL_KEY) % ARRAY_SIZE(special)];
	/* A terminal can report a place just outside itself. */
	if (input_is_mouse(input)) {
		input.x = (int)fuzz_take_number(actions, 1) % (COLS + 2) - 1;
		input.y = (int)fuzz_take_number(actions, 1) % (LINES + 2) - 1;
	}
	return input;
}

/* Random text in a dialog must never choose where files go. */
static void confine(struct app *app)
{
	struct general_settings *general = &app->plan.settings->general;

	if (!strcmp(general->save_file_location, scratch_folder()) &&
	    !strcmp(general->file_prefix, "saved") && general->output_type == OUTPUT_FILE_SYSTEM)
		return;
	text_set(general->save_file_location, sizeof(general->save_file_location),
		 scratch_folder());
	text_set(general->file_prefix, sizeof(general->file_prefix), "saved");
	general->output_type = OUTPUT_FILE_SYSTEM;
	if (run_has_target(app->plan.run))
		session_change_settings(app->plan.run->session, app->plan.settings);
}

static void act(struct app *app, struct fuzz_bytes *actions)
{
	uint8_t action = fuzz_take_number(actions, 1);

	if (action >= 1 && action <= 4) {
		int width = (int)fuzz_take_number(actions, 1) % (WIDEST / action / action) + 1;

		resize_term((int)fuzz_take_number(actions, 1) % (TALLEST / action) + 1, width);
		return;
	}
	struct input input = take_input(actions, action);
	/* There these would profile somebody's process, or run the random text. */
	bool starts =
		app->plan.attach && (input.key == KEY_CODE_ENTER || input.key == KEY_CODE_PRESS);

	/* Ctrl-L takes the size of the terminal that the tests were started on. */
	if (input.key && !starts && keys_request(input) != REQUEST_REDRAW)
		app_input(app, input);
}

static void open_screen(void)
{
	if (!stdscr)
		fuzz_check(newterm("xterm-256color", fopen("/dev/null", "we"),
				   fopen("/dev/null", "re")));
	resize_term(24, 80);
}

static void remove_saved_files(void)
{
	AUTO_TEXT_LIST text_list paths = { 0 };

	file_list_matches(&paths, "%s/saved*", scratch_folder());
	vector_for_each(path, &paths)
		unlink(*path);
}

struct monkey_reach monkey_play(struct run *run, const struct session_plan *attach,
				struct fuzz_bytes actions)
{
	AUTO_FREE char *settings_path = text_format("%s/saved.ini", scratch_folder());
	struct monkey_reach reach = { 0 };
	struct settings settings;
	struct app app;

	settings_set_defaults(&settings, samplers_options());
	open_screen();
	app_init(&app, &(struct ui_plan){ run, &settings, settings_path, -1, attach });
	canvas_init(&app.canvas);
	for (;; act(&app, &actions)) {
		confine(&app);
		run_update(run);
		app_draw(&app);
		reach.screens |= 1U << app.screen;
		reach.deepest_dialog = MAX(reach.deepest_dialog, app.overlays.count);
		if (!actions.size)
			break;
	}
	app_free(&app);
	remove_saved_files();
	return reach;
}
