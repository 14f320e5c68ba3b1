/* What a test can do only in a guest. Anywhere else, each of these fails the test. */
#pragma once

#include "support/process.h"

/* The pitop.ko that was built for the running kernel. */
const char *guest_module_path(void);

bool guest_module_is_loaded(void);

/* These do nothing if it is so already. A test that unloads the module loads it in its .fini. */
void guest_load_module(void);
void guest_unload_module(void);

/* Has the host press and release a key, by QEMU's name for it: "a", "ret". It arrives later. */
void guest_send_key(const char *key);
