/* The field in which a command is typed, to be run and profiled in place of a picked process. */
#include <wordexp.h>

#include "ui/dialogs/dialogs.h"
#include "ui/dialogs/panel.h"
#include "ui/screens/screens.h"
#include "ui/widgets/line_editor.h"

#define HELP "pitop starts the command, and profiles it with its threads and children."
#define LEAST_REFUSAL_ROWS 2

struct command_field {
	struct overlay overlay;
	struct line_editor editor;
	char *refusal; /* of the last try, or NULL */
};

static struct command_field *field_of(struct overlay *overlay)
{
	return container_of(overlay, struct command_field, overlay);
}

static void draw(struct app *app, struct overlay *overlay, struct rect screen)
{
	struct command_field *field = field_of(overlay);
	struct rect room = panel_room(screen, PANEL_WIDTH);
	int spare = room.height, text = panel_grant(&spare, 1);
	int refusal =
		panel_grant(&spare, MAX(panel_text_rows(field->refusal, room), LEAST_REFUSAL_ROWS));
	int help = panel_grant(&spare, panel_text_rows(HELP, room) + 1);
	struct rect inside =
		panel_draw(app, screen, "Run a command", PANEL_WIDTH, room.height - spare);

	panel_write(app, rect_take_top(&inside, help), STYLE_PLAIN, HELP);
	panel_field(app, rect_take_top(&inside, text), &field->editor);
	if (field->refusal)
		panel_write(app, rect_take_top(&inside, refusal), STYLE_HOT, field->refusal);
}

/* A plain command is run directly, so that it is the target. Anything more is for a shell. */
static struct error *run(struct app *app, char *text)
{
	struct session_plan plan = *app->plan.attach;
	char *through_shell[] = { "sh", "-c", text, NULL };
	wordexp_t words = { 0 };
	bool plain = !wordexp(text, &words, WRDE_NOCMD);
	bool direct = plain && words.we_wordc && !strchr(words.we_wordv[0], '=');

	plan.kind = TARGET_COMMAND;
	plan.arguments = direct ? words.we_wordv : through_shell;
	struct error *error = processes_screen_start(app, &plan);

	if (plain)
		wordfree(&words);
	return error;
}

static void accept(struct app *app, struct command_field *field)
{
	char *text = field->editor.text;

	if (!text[strspn(text, " ")])
		return;
	AUTO_ERROR struct error *error = run(app, text);

	if (!error) {
		app_close_overlay(app);
		return;
	}
	free(field->refusal);
	field->refusal = text_make_safe(error_on_one_line(error));
}

static void take_input(struct app *app, struct overlay *overlay, struct input input)
{
	if (input.key == KEY_CODE_ENTER)
		accept(app, field_of(overlay));
	else if (input.key == KEY_CODE_ESCAPE)
		app_close_overlay(app);
	else
		line_editor_input(&field_of(overlay)->editor, input);
}

static void free_field(struct overlay *overlay)
{
	free(field_of(overlay)->refusal);
	free(field_of(overlay));
}

static const struct hint hints[] = {
	{ REQUEST_ENTER, "Run" }, { REQUEST_CLEAR, "Clear" }, { REQUEST_BACK, "Cancel" }, { 0 }
};

static const struct overlay_type command_field = { draw, take_input, free_field, hints };

void dialog_open_run_command(struct app *app)
{
	struct command_field *field = memory_new(struct command_field);

	field->overlay.type = &command_field;
	app_open_overlay(app, &field->overlay);
}
