/* Counts with the module: a session for each CPU, or for the threads on each kind of core. */
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sampling/sources/module/device.h"
#include "sampling/sources/module/module.h"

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
				 const struct target *target, const id_vector *cpus)
{
	struct perf_event_attr attributes = { 0 };
	struct module_device device;

	trace_point_fill(point, encoding, &attributes);
	attributes.precise_ip = 0;
	struct pitop_counter plan = { module_target(target, cpus), module_trigger(&attributes) };

	TRY(module_device_open(&device, ""));
	counter->type = attributes.type;
	vector_push(&counter->fds, device.fd);
	if (ioctl(device.fd, PITOP_START_COUNTER, &plan))
		return module_start_error(errno, &attributes, target);
	return NULL;
}

/* The module follows them itself, but one that comes online may refuse the event. */
static bool has_every_cpu(struct counter *counter)
{
	vector_for_each(fd, &counter->fds)
		if (module_device_status(&(struct module_device){ *fd }).unwatched)
			return false;
	return true;
}

static bool has_begun(const struct counter *counter)
{
	struct counter_reading reading;

	vector_for_each(fd, &counter->fds)
		if (read_session(*fd, &reading) && reading.enabled)
			return true;
	return false;
}

/* Each CPU is a group of its own, since each takes its own turns with other events. */
static struct error *open_for_cpus(struct counter *counter, const struct trace_point *point)
{
	static const struct target system = { TARGET_SYSTEM };
	uint32_t cpu_count = sysconf(_SC_NPROCESSORS_CONF);

	counter->can_scale = true;
	counter->follow_cpus = has_every_cpu;
	vector_for_each(encoding, &point->encodings) {
		for (uint32_t cpu = 0; cpu < cpu_count; cpu++) {
			if (encoding->cpus.count && !id_vector_contains(&encoding->cpus, cpu))
				continue;
			struct error *error = add_session(counter, point, encoding, &system,
							  &(id_vector){ &cpu, 1 });

			/* Older modules of this ABI refuse a CPU that is offline. */
			if (error && error->system_code != ENODEV)
				return error;
			if (!error)
				vector_push(&counter->groups,
					    (struct counter_group){ counter->fds.count - 1, 1 });
			error_free(error);
		}
	}
	return has_begun(counter) ? NULL : error_new("every CPU that has the event is offline");
}

struct error *module_counter_open(struct counter *counter, const struct trace_point *point,
				  const struct target *target)
{
	*counter = (struct counter){ read_session };
	if (point->system_only || target->kind == TARGET_SYSTEM)
		return open_for_cpus(counter, point);
	counter->can_scale = counter_covers_every_core(point);
	vector_for_each(encoding, &point->encodings)
		TRY(add_session(counter, point, encoding, target, NULL));
	vector_push(&counter->groups, (struct counter_group){ 0, counter->fds.count });
	return NULL;
}
