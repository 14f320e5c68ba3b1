/* Why the kernel refuses to let pitop trace or look at a process, in a user's words. */
#pragma once

#include "base/error.h"

/* For this errno, which the error keeps. Further lines give the ways that work. */
struct error *refusal_explain(int code, uint32_t pid);

/* NULL, unless Yama forbids this user to attach to a process that pitop did not start. */
struct error *refusal_of_attaching(void);
