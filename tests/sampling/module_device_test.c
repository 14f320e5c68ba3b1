/* Why the kernel module cannot be used, on trees that stand for /dev and /sys. */
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "sampling/sources/module/device.h"
#include "support/errors.h"
#include "support/scratch.h"

#define NOBODY 65534

static struct error *open_device(void)
{
	struct module_device device;
	struct error *error = module_device_open(&device, scratch_folder());

	cr_assert_eq(device.fd, -1);
	return error;
}

Test(module_device, that_is_not_loaded_comes_with_the_commands_that_load_it)
{
	assert_fails(open_device(), "not loaded\nTo load it");
	assert_fails(open_device(), "sudo make install-module && sudo modprobe pitop");
}

Test(module_device, that_is_installed_needs_no_source_folder)
{
	struct utsname system;

	uname(&system);
	scratch_write(scratch_text("lib/modules/%s/updates/dkms/pitop.ko.xz", system.release), "");
	assert_fails(open_device(), "To load it: sudo modprobe pitop");
}

Test(module_device, that_is_loaded_and_has_no_node_is_in_a_container)
{
	scratch_write("sys/module/pitop/refcnt", "0\n");
	assert_fails(open_device(), "--device /dev/pitop");
}

Test(module_device, is_not_any_file_of_its_name)
{
	scratch_write("dev/pitop", "");
	assert_fails(open_device(), "not the device of pitop's kernel module");
}

static struct error *open_forbidden_device(void)
{
	uid_t user = geteuid();

	cr_assert(!chmod(scratch_write("dev/pitop", ""), 0));
	cr_assert(!chmod(scratch_folder(), 0755));
	if (!user && seteuid(NOBODY))
		cr_skip_test("root cannot become another user here");
	struct error *error = open_device();

	cr_assert(!seteuid(user));
	return error;
}

Test(module_device, blames_a_lockdown_that_sudo_would_not_lift)
{
	umask(022);
	scratch_write("sys/kernel/security/lockdown", "none integrity [confidentiality]\n");
	assert_fails(open_forbidden_device(), "lockdown=integrity");
}

Test(module_device, tells_an_ordinary_user_to_use_sudo)
{
	assert_fails(open_forbidden_device(),
		     "is for root\nTo use it, start pitop with: sudo pitop");
}
