#include "support/terminal.h"

#include <criterion/criterion.h>
#include <regex.h>
#include <stdio.h>

#include "base/text.h"

/* How tmux writes the background of the cursor's row. */
#define CURSOR_BACKGROUND "\033[48;5;25m"

const char *terminal_command(const char *format, ...)
{
	AUTO_FREE char *arguments = TEXT_FORMAT_ARGUMENTS(format);

	return shell_ok("tmux -u -S .tmux %s", arguments);
}

void terminal_start(int width, int height, const char *format, ...)
{
	AUTO_FREE char *command = TEXT_FORMAT_ARGUMENTS(format);

	scratch_write(".tmux.conf", "set -g default-terminal tmux-256color\nset -g status off\n"
				    "set -g default-shell /bin/sh\nset -s escape-time 0\n");
	scratch_write(".pane.sh",
		      scratch_text("trap : INT\n%s\necho \"exit status $?\"\nexec cat\n", command));
	/* In the foreground of a job, so that the server dies with the test, however that ends. */
	job_start("exec tmux -u -S .tmux -f .tmux.conf -D");
	for (uint64_t since = 0; shell("tmux -N -S .tmux set -g history-limit 10").status;)
		cr_assert(keep_waiting(&since), "tmux did not start");
	terminal_command("new-session -d -x %d -y %d -c \"$PWD\" sh .pane.sh", width, height);
}

void terminal_keys(const char *keys)
{
	char *rest = scratch_text("%s", keys), *quoted = scratch_text("%s", "");

	for (char *key; (key = strsep(&rest, " "));)
		quoted = scratch_text("%s '%s'", quoted, key);
	terminal_command("send-keys -- %s", quoted);
}

void terminal_type(const char *text)
{
	char *bytes = scratch_text("%s", "");

	for (; *text; text++)
		bytes = scratch_text("%s %02x", bytes, (unsigned char)*text);
	terminal_command("send-keys -H %s", bytes);
}

void terminal_click(int x, int y)
{
	terminal_type(scratch_text("\033[<0;%d;%dM\033[<0;%d;%dm", x + 1, y + 1, x + 1, y + 1));
}

void terminal_resize_to(int width, int height)
{
	terminal_command("resize-window -x %d -y %d", width, height);
}

const char *terminal_screen(void)
{
	return terminal_command("capture-pane -p");
}

static const char *matching_line(const char *screen, const char *pattern)
{
	regex_t expression;
	regmatch_t match;

	cr_assert_eq(regcomp(&expression, pattern, REG_EXTENDED | REG_NEWLINE), 0, "%s", pattern);
	bool found = !regexec(&expression, screen, 1, &match, 0);

	regfree(&expression);
	if (!found)
		return NULL;
	const char *start = screen + match.rm_so;

	while (start > screen && start[-1] != '\n')
		start--;
	return scratch_text("%.*s", (int)strcspn(start, "\n"), start);
}

/* The texts on the cursor's background, a line for each row that has any. */
static const char *cursor_rows(void)
{
	const char *at = terminal_command("capture-pane -epN");
	char *rows = scratch_text("%s", at), *out = rows;

	for (bool lit = false; *at; at++) {
		if (*at == '\033') {
			size_t length = strcspn(at, "m");
			char *codes = scratch_text(";%.*s;", (int)length - 2, at + 2);

			if (text_starts_with(at, CURSOR_BACKGROUND))
				lit = true;
			else if (text_starts_with(codes, ";0;") || strstr(codes, ";49;") ||
				 text_starts_with(codes, ";48;"))
				lit = false;
			at += length;
		} else if (lit || *at == '\n') {
			*out++ = *at;
		}
	}
	*out = '\0';
	return rows;
}

static const char *await(const char *(*look)(void), const char *pattern, bool wanted)
{
	for (uint64_t since = 0;;) {
		const char *screen = look(), *line = matching_line(screen, pattern);

		if ((line != NULL) == wanted)
			return line ?: screen;
		if (!keep_waiting(&since)) {
			/* Criterion cuts long messages. */
			fprintf(stderr, "%s", terminal_screen());
			cr_assert_fail("the screen above %s /%s/%s", wanted ? "never had" : "kept",
				       pattern, look == cursor_rows ? " at the cursor" : "");
		}
	}
}

const char *terminal_await(const char *pattern_format, ...)
{
	return await(terminal_screen, scratch_keep(TEXT_FORMAT_ARGUMENTS(pattern_format)), true);
}

const char *terminal_await_gone(const char *pattern_format, ...)
{
	return await(terminal_screen, scratch_keep(TEXT_FORMAT_ARGUMENTS(pattern_format)), false);
}

const char *terminal_await_cursor(const char *pattern)
{
	return await(cursor_rows, pattern, true);
}

void terminal_click_on(const char *text)
{
	const char *screen, *found;
	int x = 0, y = 0;

	for (uint64_t since = 0; !(found = strstr(screen = terminal_screen(), text));)
		cr_assert(keep_waiting(&since), "the screen never had \"%s\"", text);
	while (screen < found) {
		bool new_line = text_next_character(&screen) == '\n';

		y += new_line;
		x = new_line ? 0 : x + 1;
	}
	terminal_click(x, y);
}
