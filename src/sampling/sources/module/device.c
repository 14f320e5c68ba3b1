#include "sampling/sources/module/device.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "os/perf_open.h"
#include "sampling/sources/module/module.h"
#include "sampling/sources/perf/descriptors.h"

#define INSTALL "sudo make install-module"

static bool is_loaded(const char *root)
{
	AUTO_FREE char *path = text_format("%s/sys/module/" PITOP_DEVICE_NAME, root);

	return !access(path, F_OK);
}

/* By DKMS, for the running kernel: from the package, or by `make install-module`. */
static bool is_installed(const char *root)
{
	AUTO_TEXT_LIST text_list paths = { 0 };
	struct utsname system;

	uname(&system);
	file_list_matches(&paths,
			  "%s/lib/modules/%s/{updates/dkms,extra}/" PITOP_DEVICE_NAME ".ko*", root,
			  system.release);
	return paths.count;
}

static bool is_locked_down(const char *root)
{
	AUTO_FREE char *modes = file_read_text("%s/sys/kernel/security/lockdown", root);

	return modes && strstr(modes, "[confidentiality]");
}

static struct error *explain_refusal(const char *root, int code)
{
	bool absent = code == ENOENT || code == ENODEV || code == ENXIO;
	bool denied = code == EACCES || code == EPERM;

	if (absent && !is_loaded(root) && is_installed(root))
		return error_new(
			"the kernel module is not loaded\nTo load it: sudo modprobe pitop");
	if (absent && !is_loaded(root))
		return error_new("the kernel module is not loaded\n"
				 "To load it, in pitop's source folder: " INSTALL
				 " && sudo modprobe pitop");
	if (denied && is_locked_down(root))
		return error_new(
			"the kernel's lockdown forbids the kernel module to show anything\n"
			"To allow it, boot with: lockdown=integrity");
	if (denied && geteuid())
		return error_new("no permission to use the kernel module: " MODULE_DEVICE_PATH
				 " is for root\nTo use it, start pitop with: sudo pitop");
	if (absent || denied)
		return error_new(
			"the kernel module is loaded, but " MODULE_DEVICE_PATH
			" is %s here, as in a container\n"
			"To allow it, start the container with: --device " MODULE_DEVICE_PATH
			" --cap-add SYS_ADMIN",
			absent ? "missing" : "denied");
	return error_system(code, "cannot open " MODULE_DEVICE_PATH);
}

static struct error *check_version(struct module_device *device)
{
	struct pitop_info info = { 0 };

	if (ioctl(device->fd, PITOP_GET_INFO, &info))
		return error_new(MODULE_DEVICE_PATH " is not the device of pitop's kernel module\n"
						    "To replace it: sudo rm " MODULE_DEVICE_PATH
						    " && sudo modprobe pitop");
	if (info.abi_version != PITOP_ABI_VERSION)
		return error_new("the kernel module has ABI version %u, and this pitop needs %u\n"
				 "To replace it, in this pitop's source folder: " INSTALL
				 " && sudo rmmod pitop && sudo modprobe pitop",
				 info.abi_version, PITOP_ABI_VERSION);
	device->cpu_count = info.cpu_count;
	return NULL;
}

struct error *module_device_open(struct module_device *device, const char *root)
{
	AUTO_FREE char *path = text_format("%s" MODULE_DEVICE_PATH, root);

	*device = (struct module_device){ open(path, O_RDWR | O_NOCTTY | O_CLOEXEC) };
	if (device->fd < 0)
		return explain_refusal(root, errno);
	struct error *error = check_version(device);

	if (error)
		module_device_close(device);
	return error;
}

void module_device_close(struct module_device *device)
{
	if (device->fd >= 0)
		perf_close_events(&device->fd, 1,
				  device->on_tracepoints ? PERF_TYPE_TRACEPOINT :
							   PERF_TYPE_SOFTWARE);
	device->fd = -1;
}

struct error *module_check(void)
{
	CLEANUP(module_device_close) struct module_device device = { -1 };

	return module_device_open(&device, "");
}

struct pitop_status module_device_status(const struct module_device *device)
{
	struct pitop_status status = { 0 };

	ioctl(device->fd, PITOP_GET_STATUS, &status);
	return status;
}

void module_device_stop(const struct module_device *device)
{
	ioctl(device->fd, PITOP_STOP, 0);
}

struct pitop_target module_target(const struct target *target, const id_vector *cpus)
{
	struct pitop_target converted = { PITOP_TARGET_SYSTEM };
	const id_vector *ids = cpus;

	if (target->kind != TARGET_SYSTEM) {
		target_catch_up(target);
		converted.kind = target->held ? PITOP_TARGET_COMMAND : PITOP_TARGET_PROCESSES;
		ids = &target->processes;
	}
	if (ids && ids->count) {
		converted.id_count = ids->count;
		converted.ids = (uintptr_t)ids->items;
	}
	return converted;
}

struct pitop_trigger module_trigger(const struct perf_event_attr *attributes)
{
	return (struct pitop_trigger){
		.type = attributes->type,
		.exclusions = (attributes->exclude_user ? PITOP_EXCLUDE_USER : 0) |
			      (attributes->exclude_kernel ? PITOP_EXCLUDE_KERNEL : 0) |
			      (attributes->exclude_hv ? PITOP_EXCLUDE_HYPERVISOR : 0) |
			      (attributes->exclude_host ? PITOP_EXCLUDE_HOST : 0) |
			      (attributes->exclude_guest ? PITOP_EXCLUDE_GUEST : 0),
		.config = attributes->config,
		.config1 = attributes->config1,
		.config2 = attributes->config2,
	};
}

struct error *module_start_error(int code, const struct perf_event_attr *trigger,
				 const struct target *target)
{
	bool system = target->kind == TARGET_SYSTEM;

	if (code == ESRCH || (!system && !target->processes.count))
		return error_new("the target has ended");
	if (!trigger || code == ENOMEM)
		return error_system(code, "the kernel module cannot start");
	return perf_open_error("", code, trigger, system ? PERF_EVERY_TASK : 0);
}
