/* The kernel module's device. Each open file is one session, which collects one thing. */
#pragma once

#include <pitop_abi.h>

#include "base/error.h"
#include "sampling/target.h"

#define MODULE_DEVICE_PATH "/dev/" PITOP_DEVICE_NAME

struct module_device {
	int fd; /* -1 while it is closed */
	uint32_t cpu_count;
	bool on_tracepoints; /* so it is slow to close, and that is left to another thread */
};

/*
 * Opens a session, and checks that the module speaks this version of the interface. An error has
 * the fix on its second line. `root` stands before /dev and /sys.
 */
struct error *module_device_open(struct module_device *device, const char *root);

void module_device_close(struct module_device *device);

/* The session's totals since its start. */
struct pitop_status module_device_status(const struct module_device *device);

/* Ends the collecting. What was collected can still be read. */
void module_device_stop(const struct module_device *device);

/* In the module's terms. It borrows the lists. `cpus` may be NULL, and is for the system only. */
struct pitop_target module_target(const struct target *target, const id_vector *cpus);
struct pitop_trigger module_trigger(const struct perf_event_attr *attributes);

/* Why a start failed with this errno. `trigger` is NULL for a session that has none. */
struct error *module_start_error(int code, const struct perf_event_attr *trigger,
				 const struct target *target);
