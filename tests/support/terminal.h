/* Drives pitop in a real terminal: a tmux server of the test's own, ended when the test ends. */
#pragma once

#include "support/process.h"

/* Runs a shell command, as shell() would. When it ends, the pane shows "exit status N". */
void terminal_start(int width, int height, const char *format, ...) PRINTF_LIKE(3);

/* Keys by tmux's names, with spaces between them: "Down Down Enter C-u". */
void terminal_keys(const char *keys);

/* Characters, or an escape sequence, exactly as given. */
void terminal_type(const char *text);

/* Columns and rows count from 0. */
void terminal_click(int x, int y);
void terminal_resize_to(int width, int height);

/* Any other tmux command. Returns what it printed. */
const char *terminal_command(const char *format, ...) PRINTF_LIKE(1);

const char *terminal_screen(void);

/*
 * These wait until the screen has a line that matches the extended regular expression, or has
 * none, and fail the test if that never happens. They return the line, or the screen.
 */
const char *terminal_await(const char *pattern_format, ...) PRINTF_LIKE(1);
const char *terminal_await_gone(const char *pattern_format, ...) PRINTF_LIKE(1);

/* Waits until the row with the cursor matches, and returns it. */
const char *terminal_await_cursor(const char *pattern);

/* Waits for the text, and clicks on its first character. */
void terminal_click_on(const char *text);
