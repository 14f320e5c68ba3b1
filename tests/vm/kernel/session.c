#include "vm/kernel/session.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "sampling/sources/perf/decode.h"
#include "support/scratch.h"

struct pitop_target one_process(uint32_t kind, const int *pid)
{
	return (struct pitop_target){ .kind = kind, .id_count = 1, .ids = (uintptr_t)pid };
}

struct pitop_trigger software_trigger(uint64_t config)
{
	return (struct pitop_trigger){ .type = PERF_TYPE_SOFTWARE, .config = config };
}

struct pitop_trigger tracepoint_trigger(const char *folder)
{
	int64_t id;

	cr_assert(file_read_number(&id, "/sys/kernel/tracing/events/%s/id", folder));
	return (struct pitop_trigger){ .type = PERF_TYPE_TRACEPOINT, .config = id };
}

struct pitop_trigger getppid_trigger(void)
{
	return tracepoint_trigger("syscalls/sys_enter_getppid");
}

struct pitop_samples samples_of(struct pitop_target target, struct pitop_trigger trigger)
{
	bool clock =
		trigger.type == PERF_TYPE_SOFTWARE && trigger.config == PERF_COUNT_SW_CPU_CLOCK;

	return (struct pitop_samples){
		.target = target,
		.trigger = trigger,
		.period = clock ? NS_PER_MS : 1,
		.register_mask = perf_decode_register_mask(true),
		.stack_bytes = 32768,
		.blind_stack_bytes = 32768,
		.ring_bytes = 8 << 20,
	};
}

void limit_stacks(struct pitop_samples *request, uint32_t bytes)
{
	request->stack_bytes = request->blind_stack_bytes = bytes;
}

int device_open(void)
{
	int fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);

	cr_assert_geq(fd, 0, "cannot open " DEVICE_PATH ": %s", strerror(errno));
	return fd;
}

int device_try(int fd, unsigned long request, const void *argument)
{
	return ioctl(fd, request, argument) ? errno : 0;
}

static void ask(int fd, unsigned long request, const void *argument)
{
	int error = device_try(fd, request, argument);

	cr_assert(!error, "request %lu: %s", _IOC_NR(request), strerror(error));
}

static struct device_session start(unsigned long request, const void *argument, size_t ring_bytes)
{
	struct device_session session = { .fd = device_open() };
	size_t page = getpagesize(), length = page + ring_bytes;

	ask(session.fd, request, argument);
	for (uint32_t cpu = 0; ring_bytes && cpu < CPUS; cpu++) {
		uint8_t *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, session.fd,
				       (off_t)(cpu * length));

		cr_assert_neq(memory, MAP_FAILED, "cannot map a ring: %s", strerror(errno));
		session.rings[cpu] = (struct perf_ring){ .fd = -1,
							 .cpu = cpu,
							 .control = (void *)memory,
							 .data = memory + page,
							 .size = ring_bytes };
	}
	return session;
}

struct device_session start_samples(struct pitop_samples request)
{
	struct device_session session = start(PITOP_START_SAMPLES, &request, request.ring_bytes);

	session.register_mask = request.register_mask;
	return session;
}

struct device_session start_input(void)
{
	return start(PITOP_START_INPUT, &(struct pitop_input){ PITOP_SMALLEST_RING },
		     PITOP_SMALLEST_RING);
}

struct device_session start_counter(struct pitop_target target, struct pitop_trigger trigger)
{
	return start(PITOP_START_COUNTER, &(struct pitop_counter){ target, trigger }, 0);
}

struct device_session start_calls(struct pitop_target target, uint32_t flags)
{
	return start(PITOP_START_CALLS, &(struct pitop_calls){ target, flags }, 0);
}

struct device_session start_interrupts(void)
{
	return start(PITOP_START_INTERRUPTS, &(struct pitop_interrupts){ 0 }, 0);
}

static const struct pitop_sample_end *end_of(const struct perf_event_header *sample)
{
	return (const struct pitop_sample_end *)((const char *)sample + sample->size) - 1;
}

static void keep_sample(struct device_session *session, const struct perf_ring *ring,
			const struct event *event, const struct perf_event_header *record)
{
	static char buffer[PITOP_MOST_STACK_BYTES];
	size_t stack_size = end_of(record)->stack_size;
	const void *stack = perf_ring_bytes(ring, record->size, stack_size, buffer);
	const struct sample_event *sample = &event->sample;
	const uint64_t mark = STACK_MARK;
	struct seen_sample seen = {
		.pid = event->pid,
		.tid = event->tid,
		.cpu = sample->cpu,
		.time = event->time,
		.weight = sample->weight,
		.user = sample->user,
		.program_counter = sample->registers.value[REGISTER_PC],
		.starts_elsewhere = sample->precise_address,
		.kernel_frame_count = sample->kernel_frame_count,
		.stack_size = stack_size,
		.has_mark = memmem(stack, stack_size, &mark, sizeof(mark)),
		.task = end_of(record)->task,
	};

	for (size_t i = 0; i < MIN(seen.kernel_frame_count, ARRAY_SIZE(seen.kernel_frames)); i++)
		seen.kernel_frames[i] = sample->kernel_frames[i];
	for (size_t i = 0; i < MIN(sample->stack.frame_chain_length, ARRAY_SIZE(seen.frame_chain));
	     i++)
		seen.frame_chain[i] = sample->stack.frame_chain[i];
	session->weight += seen.weight;
	vector_push(&session->samples, seen);
}

/* Returns false for a record that makes no sense. */
static bool keep_record(struct device_session *session, const struct perf_ring *ring,
			const struct perf_event_header *record)
{
	struct perf_event_attr attributes = { .sample_type = PITOP_SAMPLE_TYPE,
					      .precise_ip = 1,
					      .sample_regs_user = session->register_mask };
	struct event event;
	uint64_t id;

	if (record->type == PITOP_RECORD_INPUT) {
		vector_push(&session->presses, *(const struct pitop_input_record *)record);
		return record->size == sizeof(struct pitop_input_record);
	}
	if (record->size % sizeof(uint64_t) || !perf_decode(&attributes, record, &event, &id))
		return false;
	if (event.kind == EVENT_SAMPLE) {
		keep_sample(session, ring, &event, record);
	} else {
		session->told_lost += event.loss.lost;
		session->throttles += event.loss.throttled;
	}
	return true;
}

void drain_rings(struct device_session *session)
{
	static struct record_buffer buffer;

	array_for_each(ring, session->rings) {
		bool sound = true;

		for (perf_ring_refresh(ring); sound && !perf_ring_is_empty(ring);
		     perf_ring_release(ring)) {
			const struct perf_event_header *record = perf_ring_record(ring, &buffer);

			sound = keep_record(session, ring, record);
			ring->tail += record->size + (record->type == PERF_RECORD_SAMPLE ?
							      end_of(record)->stack_size :
							      0);
		}
		cr_assert(sound, "CPU %u has a malformed record", ring->cpu);
	}
}

void stop_and_drain(struct device_session *session)
{
	ask(session->fd, PITOP_STOP, NULL);
	drain_rings(session);
}

struct pitop_status status_of(const struct device_session *session)
{
	struct pitop_status status = { 0 };

	ask(session->fd, PITOP_GET_STATUS, &status);
	return status;
}

struct pitop_reading reading_of(const struct device_session *session)
{
	struct pitop_reading reading = { 0 };

	ask(session->fd, PITOP_READ_COUNTER, &reading);
	return reading;
}

tally_vector take_tallies(const struct device_session *session)
{
	tally_vector tallies = { 0 };

	vector_reserve(&tallies, (size_t)CPUS * PITOP_TALLIES_PER_CPU);
	scratch_keep(tallies.items);
	for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
		struct pitop_tallies request = { (uintptr_t)(tallies.items + tallies.count), cpu };

		ask(session->fd, PITOP_TAKE_TALLIES, &request);
		tallies.count += request.count;
	}
	return tallies;
}

struct pitop_tally sum_tallies(tally_vector tallies, uint32_t owner, uint32_t number)
{
	struct pitop_tally sum = { owner, number };

	vector_for_each(row, &tallies) {
		if (row->number == number && (owner == NO_ID || row->owner == owner)) {
			sum.count += row->count;
			sum.time += row->time;
			sum.process = row->process;
		}
	}
	return sum;
}

void unmap_rings(struct device_session *session)
{
	array_for_each(ring, session->rings)
		if (ring->control)
			perf_ring_close(ring);
}

void end_session(struct device_session *session)
{
	unmap_rings(session);
	file_close(&session->fd);
	vector_free(&session->samples);
	vector_free(&session->presses);
}

void check_count(uint64_t value, uint64_t expected, const char *what, int line)
{
	cr_assert_eq(value, expected, "line %d: %s is %" PRIu64 ", not %" PRIu64, line, what, value,
		     expected);
}
