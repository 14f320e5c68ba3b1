#include "sampling/perf/event_set.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map64.h"
#include "sampling/perf/refusal.h"

#define FORMAT_LOST (1U << 4) /* PERF_FORMAT_LOST, which older headers lack */
#define EVERY_TASK (-1)

/* A program that starts threads without pause would keep the listing going for ever. */
#define MOST_LISTINGS 8

static int open_event(struct perf_event_attr *attributes, int tid, int cpu)
{
	attributes->size = sizeof(*attributes);
	/* Recent kernels take a request for kernel frames as a request to see the kernel. */
	attributes->exclude_callchain_kernel = attributes->exclude_kernel;
	attributes->use_clockid = true;
	attributes->clockid = CLOCK_MONOTONIC;
	return (int)syscall(SYS_perf_event_open, attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static void close_rings(struct perf_event_set *set)
{
	vector_for_each(ring, &set->rings)
		perf_ring_close(ring);
	vector_free(&set->rings);
}

/*
 * Each ring belongs to an idle event on pitop itself. A ring that belonged to a thread of the
 * target would poll as hung up for ever once that thread had ended.
 */
static struct error *open_rings(struct perf_event_set *set, const struct target *target,
				struct ring_plan plan)
{
	struct perf_event_attr holder = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = true,
		.exclude_kernel = true,
		.watermark = true,
		.wakeup_watermark = plan.urgent ? 1 : plan.size / 4,
	};

	for (int cpu = 0, count = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++) {
		struct perf_ring ring = { open_event(&holder, getpid(), cpu), cpu };

		if (ring.fd < 0 && errno == ENODEV)
			continue;
		if (ring.fd < 0)
			return perf_refusal(errno, target, 0);
		vector_push(&set->rings, ring);
		if (perf_ring_map(vector_last(&set->rings), plan.size))
			continue;
		int code = errno;

		close_rings(set);
		if (plan.size <= plan.least_size)
			return perf_ring_refusal(code);
		plan.size /= 2;
		return open_rings(set, target, plan);
	}
	return NULL;
}

/* Gives up what an older kernel or a lack of rights may have been refused for. */
static bool ask_for_less(struct perf_event_set *set, int code)
{
	struct perf_event_attr *attributes = &set->attributes;

	if (set->fds.count)
		return false;
	if (code == EINVAL && attributes->read_format & FORMAT_LOST) {
		attributes->read_format &= ~FORMAT_LOST;
		return true;
	}
	if (code == EACCES && !attributes->exclude_kernel && !attributes->exclude_user) {
		attributes->exclude_kernel = attributes->exclude_hv = set->user_only = true;
		return true;
	}
	return false;
}

/* Returns 0 or the system's code. */
static int open_for_task(struct perf_event_set *set, int tid)
{
	vector_for_each(ring, &set->rings) {
		int fd;

		while ((fd = open_event(&set->attributes, tid, (int)ring->cpu)) < 0 &&
		       ask_for_less(set, errno))
			continue;
		if (fd < 0 && errno == ENODEV)
			continue; /* an offline CPU */
		if (fd < 0)
			return errno;
		vector_push(&set->fds, fd);
		/* It starts enabled, so that a thread which is being created inherits that too. */
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			return errno == ENODEV ? ESRCH : errno;
	}
	return set->fds.count ? 0 : ENODEV;
}

static struct error *open_for_threads(struct perf_event_set *set, const struct target *target)
{
	AUTO_MAP64 struct map64 opened = { 0 };
	AUTO_VECTOR task_vector threads = { 0 };
	struct error *refusal = NULL;
	size_t before = SIZE_MAX;

	for (int listing = 0; listing < MOST_LISTINGS && opened.count != before; listing++) {
		before = opened.count;
		threads.count = 0;
		target_list_threads(target, "", &threads);
		vector_for_each(thread, &threads) {
			if (map64_get(&opened, thread->tid) != NO_ID)
				continue;
			map64_set(&opened, thread->tid, 1);
			set->may_repeat |= listing > 0;
			int code = open_for_task(set, (int)thread->tid);

			if (!code || code == ESRCH)
				continue;
			refusal = error_first(refusal, perf_refusal(code, target, thread->pid));
			/* A child that has become another user's does not stop its parent's
			 * profile. */
			if (code != EACCES)
				return refusal;
		}
	}
	if (!set->fds.count)
		return refusal ?: error_new("the target has ended");
	error_free(refusal);
	return NULL;
}

struct error *perf_event_set_open(struct perf_event_set *set,
				  const struct perf_event_attr *attributes,
				  const struct target *target, struct ring_plan plan)
{
	*set = (struct perf_event_set){ .attributes = *attributes };
	set->attributes.inherit = target->kind != TARGET_SYSTEM;
	set->attributes.disabled = set->attributes.enable_on_exec = target->held;
	set->attributes.read_format = FORMAT_LOST;
	TRY(open_rings(set, target, plan));
	if (target->kind != TARGET_SYSTEM)
		return open_for_threads(set, target);
	int code = open_for_task(set, EVERY_TASK);

	return code ? perf_refusal(code, target, 0) : NULL;
}

void perf_event_set_disable(struct perf_event_set *set)
{
	vector_for_each(fd, &set->fds)
		ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
}

bool perf_event_set_lost(const struct perf_event_set *set, uint64_t *lost)
{
	struct {
		uint64_t count, lost;
	} reading;

	*lost = 0;
	vector_for_each(fd, &set->fds)
		if (read(*fd, &reading, sizeof(reading)) == sizeof(reading))
			*lost += reading.lost;
	return set->attributes.read_format & FORMAT_LOST;
}

void perf_event_set_close(struct perf_event_set *set)
{
	vector_for_each(fd, &set->fds)
		file_close(fd);
	vector_free(&set->fds);
	close_rings(set);
}
