/* A fact of the recording that names the first few things which pitop could not see. */
#pragma once

#include "base/text.h"
#include "profile/recorder.h"

/* Zeroed at first. Free `names` at the end. */
struct shortfall {
	text_list names;
};

/* Adds a name to the list, and records the list under `key`. Returns whether it is the first. */
bool shortfall_add(struct shortfall *shortfall, struct recorder *recorder, const char *key,
		   const char *name);
