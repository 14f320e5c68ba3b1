/* Counts with the module: a session for each kind of core, or each box of an uncore unit. */
#include <errno.h>
#include <sys/ioctl.h>

#include "sampling/module/device.h"
#include "sampling/module/module.h"

static bool read_session(int fd, struct counter_reading *reading)
{
	struct pitop_reading given = { 0 };

	if (ioctl(fd, PITOP_READ_COUNTER, &given))
		return false;
	*reading = (struct counter_reading){ given.value, given.enabled, given.running };
	return true;
}

static struct error *add_session(struct counter *counter, const struct trace_point *point,
				 const struct trace_point_encoding *encoding,
				 const struct target *target)
{
	struct perf_event_attr attributes = { 0 };
	struct module_device device;

	trace_point_fill(point, encoding, &attributes);
	attributes.precise_ip = 0;
	struct pitop_counter plan = { module_target(target, &encoding->cpus),
				      module_trigger(&attributes) };

	TRY(module_device_open(&device, ""));
	counter->type = attributes.type;
	vector_push(&counter->fds, device.fd);
	if (ioctl(device.fd, PITOP_START_COUNTER, &plan))
		return module_start_error(errno, &attributes, target);
	return NULL;
}

struct error *module_counter_open(struct counter *counter, const struct trace_point *point,
				  const struct target *target)
{
	static const struct target system = { TARGET_SYSTEM };
	bool by_cpu = point->system_only || target->kind == TARGET_SYSTEM;

	*counter = (struct counter){ read_session,
				     .can_scale = by_cpu || counter_covers_every_core(point) };
	vector_for_each(encoding, &point->encodings) {
		TRY(add_session(counter, point, encoding, by_cpu ? &system : target));
		if (by_cpu)
			vector_push(&counter->groups,
				    (struct counter_group){ counter->fds.count - 1, 1 });
	}
	if (!by_cpu)
		vector_push(&counter->groups, (struct counter_group){ 0, counter->fds.count });
	return NULL;
}
