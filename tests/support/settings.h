/* Settings by the names that users write. */
#pragma once

#include "sampling/samplers/samplers.h"

sampler_id sampler_named(const char *id);

/* Sets a value without asking the machine whether it has such a trace point. */
void put_setting(struct settings *settings, const char *key, const char *text);
