/* Takes the terminal over and gives it back, and reads keys from it. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "ui/terminal/input.h"

struct terminal {
	FILE *keyboard;
	void *screen; /* curses' own */
};

/* Whether there is a terminal to draw on, and a keyboard to go with it. */
bool terminal_is_present(void);

/*
 * The caller must have blocked SIGWINCH, SIGTSTP and SIGCONT, and passes them on through these
 * calls. `shared`: another program of the pipeline may be reading the keyboard.
 */
struct error *terminal_open(struct terminal *terminal, bool shared);
void terminal_resize(void);
void terminal_suspend(void);
void terminal_resume(void);

/* Has the next frame written in full, without clearing first, over what others have written. */
void terminal_repaint(void);

void terminal_close(struct terminal *terminal);

/* Returns false when nothing more has been typed. */
bool terminal_read(struct input *input);
