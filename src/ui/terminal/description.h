/* Which of terminfo's descriptions the terminal is driven by. */
#pragma once

#include "base/error.h"

/* Gives the type to open curses with. It writes nothing to the terminal. */
struct error *description_choose(const char **type);
