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

/* Has the host raise an NMI on the first CPU. It arrives later. */
void guest_send_nmi(void);

/* Of the x86-64 guests that have two. A test that takes it offline brings it back in its .fini. */
void guest_set_second_cpu(bool online);

/* Writes to a file under /proc/sys. A test that does so restores the settings in its .fini. */
void guest_change_setting(const char *name, const char *value);
void guest_restore_settings(void);

#define AS_ORDINARY_USER "setpriv --reuid 65534 --regid 65534 --clear-groups "

/* Puts pitop and some programs in the test's folder: the checkout may be for root alone. */
void guest_copy_programs(void);

/* For a slow test that the kernel's version has no bearing on: skips it on all but one. */
void guest_run_once(void);
