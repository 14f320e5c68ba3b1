#include "vm/support/guest.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

static void require_guest(void)
{
	cr_assert_not_null(getenv("PITOP_GUEST"), "this test is for a guest: run `make test-vm`");
}

const char *guest_module_path(void)
{
	require_guest();
	return getenv("PITOP_MODULE");
}

bool guest_module_is_loaded(void)
{
	require_guest();
	return !access("/sys/module/pitop", F_OK);
}

void guest_load_module(void)
{
	if (guest_module_is_loaded())
		return;
	AUTO_CLOSE int fd = open(guest_module_path(), O_RDONLY | O_CLOEXEC);

	cr_assert(fd >= 0 && !syscall(SYS_finit_module, fd, "", 0), "cannot load the module: %s",
		  strerror(errno));
}

void guest_unload_module(void)
{
	if (!guest_module_is_loaded())
		return;
	/* A reader that was killed a moment ago may not have let go yet. */
	for (uint64_t since = 0; syscall(SYS_delete_module, "pitop", O_NONBLOCK);) {
		int reason = errno;

		cr_assert(reason == EWOULDBLOCK && keep_waiting(&since),
			  "cannot unload the module: %s", strerror(reason));
	}
}

void guest_send_key(const char *key)
{
	require_guest();
	shell_ok("sendkey %s", key);
}

void guest_send_nmi(void)
{
	require_guest();
	shell_ok("echo nmi >/run/guest/requests");
}

void guest_set_second_cpu(bool online)
{
	require_guest();
	AUTO_CLOSE int fd = open("/sys/devices/system/cpu/cpu1/online", O_WRONLY | O_CLOEXEC);

	cr_assert_eq(write(fd, online ? "1" : "0", 1), 1, "%s", strerror(errno));
}

/* A shell script. It is a file so that it outlives a test that crashed. */
#define UNDO "/run/undo-settings"

void guest_change_setting(const char *name, const char *value)
{
	require_guest();
	shell_ok("f=/proc/sys/%s && echo \"echo $(cat $f) >$f\" >>" UNDO " && echo %s >$f", name,
		 value);
}

void guest_restore_settings(void)
{
	require_guest();
	shell_ok("touch " UNDO " && tac " UNDO " | sh && rm " UNDO);
}

void guest_copy_programs(void)
{
	shell_ok("chmod 777 . && cp %s . && cd %s && cp corners coroutines shares libshared.so "
		 "steady \"$OLDPWD\"",
		 built_path("pitop"), built_path("tests/programs"));
}

void guest_run_once(void)
{
	if (strcmp(getenv("PITOP_GUEST") ?: "", "6.1") != 0)
		cr_skip_test("it runs on Linux 6.1 alone");
}
