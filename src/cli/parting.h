/* What pitop leaves in the terminal once its screens are gone. */
#pragma once

#include "session/run.h"

/*
 * Keeps a live run as the last session. Returns a message that says where, or why not, which the
 * caller frees; NULL for a file, which is not kept.
 */
char *parting_keep_session(const struct run *run);

/* Shows the last lines of a command that ran behind the screens, and says how it ended. */
void parting_show_command(const struct run *run);
