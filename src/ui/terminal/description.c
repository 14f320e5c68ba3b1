#include "ui/terminal/description.h"

#include <curses.h>
#include <stdlib.h>
#include <term.h>
#include <unistd.h>

static bool is_known(const char *type)
{
	int reason;

	if (setupterm(type, STDOUT_FILENO, &reason) != OK)
		return false;
	del_curterm(cur_term);
	return true;
}

struct error *description_choose(const char **type)
{
	const char *named = getenv("TERM") ?: "";

	*type = named;
	if (is_known(*type))
		return NULL;
	/* A server seldom knows the newest terminals, and they all act as xterm. */
	*type = "xterm-256color";
	if (is_known(*type))
		return NULL;
	return error_new("the terminal type \"%s\" is not known here; install ncurses-base", named);
}
