#include "sampling/sources/ptrace/tracing/io_rings.h"

#include "sampling/sources/ptrace/tracing/call_kind.h"
#include "sampling/sources/ptrace/tracing/open_files.h"

/* The flags IORING_ENTER_*, which older headers lack. */
#define WAITS 0x1
#define HAS_OPTIONS 0x8
#define RING_IS_REGISTERED 0x10
#define TIME_IS_ABSOLUTE 0x20
#define OPTIONS_ARE_REGISTERED 0x40

/* struct io_uring_getevents_arg */
struct wait_options {
	uint64_t signals;
	uint32_t signals_size;
	uint32_t batch_us; /* after this time one completion is enough */
	uint64_t timeout;
};

static bool read_options(struct task_id thread, const struct call *call,
			 struct wait_options *options)
{
	uint64_t flags = call->arguments[3];

	*options = (struct wait_options){ 0 };
	return !(flags & HAS_OPTIONS) ||
	       (!(flags & OPTIONS_ARE_REGISTERED) &&
		capture_exactly(thread.tid, call->arguments[4], options, sizeof(*options)));
}

bool io_ring_has_waited(const struct call *call)
{
	uint32_t submissions = call->arguments[1], wanted = call->arguments[2];

	/* With nothing to submit, success means that there is a completion. */
	return call->arguments[3] & WAITS && call->result == submissions &&
	       wanted > (submissions ? 0 : 1);
}

bool io_ring_would_wait_on(struct task_id thread, const struct call *call)
{
	uint32_t wanted = call->arguments[2];
	struct completion_queue queue;
	struct wait_options options;

	/* A second wait for one completion returns at once if there is one. */
	if (call->arguments[3] & RING_IS_REGISTERED ||
	    !open_file_completions(thread, (int)call->arguments[0], &queue))
		return wanted == 1;
	if (!queue.ready)
		return call->result > 0;
	return queue.ready < MIN(wanted, queue.capacity) && !queue.may_hold_timeout &&
	       read_options(thread, call, &options) && !options.batch_us &&
	       !(call->arguments[3] & TIME_IS_ABSOLUTE);
}

bool io_ring_find_timeout(struct task_id thread, const struct call *call, uint64_t *timeout)
{
	struct wait_options options;

	return call->arguments[3] & TIME_IS_ABSOLUTE ||
	       (read_options(thread, call, &options) &&
		call_read_timespec(thread, call, options.timeout, timeout));
}
