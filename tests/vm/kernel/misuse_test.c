/* Wrong requests, scribbled mappings and users without the right. */
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "vm/kernel/session.h"
#include "vm/kernel/workload.h"

#define NOBODY 65534

static void restore_mode(void)
{
	chmod(DEVICE_PATH, 0600);
}

TestSuite(misuse, .timeout = 600, .fini = restore_mode);

static int inherited_fd, expected_refusal;

static void try_as_ordinary_user(void)
{
	must(!setresgid(NOBODY, NOBODY, NOBODY) && !setresuid(NOBODY, NOBODY, NOBODY));
	must(open(DEVICE_PATH, O_RDWR) < 0 && errno == expected_refusal);
	must(device_try(inherited_fd, PITOP_START_INTERRUPTS, &(struct pitop_interrupts){ 0 }) ==
	     EPERM);
}

static void try_as_root_without_the_capability(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	must(!syscall(SYS_capget, &header, sets));
	sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective &= ~CAP_TO_MASK(CAP_SYS_ADMIN);
	must(!syscall(SYS_capset, &header, sets));
	must(open(DEVICE_PATH, O_RDWR) < 0 && errno == EPERM);
}

Test(misuse, an_ordinary_user_is_refused_whatever_the_mode)
{
	struct child child = child_hold(try_as_root_without_the_capability);

	child_finish(&child);
	inherited_fd = device_open();
	expected_refusal = EACCES;
	child = child_hold(try_as_ordinary_user);
	child_finish(&child);
	cr_assert(!chmod(DEVICE_PATH, 0666));
	expected_refusal = EPERM;
	child = child_hold(try_as_ordinary_user);
	child_finish(&child);
}

static struct pitop_samples small_request(void)
{
	struct pitop_samples request =
		samples_of(THE_SYSTEM, software_trigger(PERF_COUNT_SW_CPU_CLOCK));

	request.ring_bytes = PITOP_SMALLEST_RING;
	return request;
}

#define assert_start_refused(error, ...)                                            \
	do {                                                                        \
		struct pitop_samples request = small_request();                     \
		__VA_ARGS__;                                                        \
		assert_count(device_try(fd, PITOP_START_SAMPLES, &request), error); \
	} while (0)

static int try_map(int fd, size_t length, int flags, size_t offset)
{
	void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, flags, fd, (off_t)offset);

	return memory == MAP_FAILED ? errno : munmap(memory, length);
}

Test(misuse, each_wrong_argument_is_refused)
{
	const size_t page = getpagesize(), length = page + PITOP_SMALLEST_RING;
	const int nothing = INT32_MAX;
	struct pitop_info info = { 0 };
	struct pitop_reading reading;
	AUTO_CLOSE int fd = device_open();

	assert_count(device_try(fd, PITOP_GET_INFO, &info), 0);
	assert_count(info.abi_version, PITOP_ABI_VERSION);
	assert_count(info.cpu_count, CPUS);
	assert_count(device_try(fd, PITOP_GET_INFO, NULL), EFAULT);
	assert_count(device_try(fd, PITOP_START_SAMPLES, NULL), EFAULT);
	assert_count(device_try(fd, _IO(PITOP_IOCTL_TYPE, 99), NULL), ENOTTY);
	assert_count(device_try(fd, PITOP_STOP, NULL), EINVAL);
	assert_count(device_try(fd, PITOP_SET_CGROUPS, &(struct pitop_cgroups){ 0 }), EINVAL);
	assert_count(try_map(fd, length, MAP_SHARED, 0), EINVAL);

	assert_start_refused(EINVAL, request.reserved[1] = 1);
	assert_start_refused(EINVAL, request.target.reserved = 1);
	assert_start_refused(EINVAL, request.trigger.reserved = 1);
	assert_start_refused(EINVAL, request.flags = 1U << 31);
	assert_start_refused(EINVAL, request.flags = PITOP_SAMPLE_FREQUENCY);
	assert_start_refused(EINVAL, request.flags = PITOP_SAMPLE_THIN, request.period = 1);
	assert_start_refused(EINVAL, request.period = 0);
	assert_start_refused(EINVAL, request.period = UINT64_MAX);
	assert_start_refused(EINVAL, request.precision = 4);
	assert_start_refused(EINVAL, request.task_address = 1);
	assert_start_refused(EINVAL, request.register_mask = 1ULL << 40);
	assert_start_refused(EINVAL, limit_stacks(&request, PITOP_SMALLEST_RING));
	assert_start_refused(EINVAL, request.stack_bytes = PITOP_MOST_STACK_BYTES + 8);
	assert_start_refused(EINVAL, request.stack_bytes = request.blind_stack_bytes - 8);
	assert_start_refused(EINVAL, request.reserved_word = 1);
	assert_start_refused(ESTALE, request.captures_checksum = UINT64_MAX);
	assert_start_refused(EINVAL, request.flags = PITOP_SAMPLE_ON_CPUS);
	assert_start_refused(ESRCH, request.flags = PITOP_SAMPLE_ON_CPUS,
			     request.target = one_process(PITOP_TARGET_COMMAND, &nothing));
	assert_start_refused(EINVAL, request.ring_bytes = 3 * PITOP_SMALLEST_RING);
	assert_start_refused(EINVAL, request.ring_bytes = 2 * PITOP_LARGEST_RING);
	assert_start_refused(EINVAL, request.trigger.exclusions = 1U << 31);
	assert_start_refused(EINVAL, request.trigger.type = PERF_TYPE_BREAKPOINT);
	assert_start_refused(ENOENT, request.trigger.config = 1000);
	assert_start_refused(EINVAL, request.target.kind = PITOP_TARGET_COMMAND + 1);
	assert_start_refused(EINVAL, request.target.kind = PITOP_TARGET_PROCESSES);
	assert_start_refused(EINVAL, request.target.id_count = PITOP_MOST_IDS + 1);
	assert_start_refused(EFAULT, request.target.id_count = 1);
	assert_start_refused(EINVAL, request.target = one_process(PITOP_TARGET_SYSTEM, &nothing));
	assert_start_refused(ESRCH, request.target = one_process(PITOP_TARGET_COMMAND, &nothing));

	assert_start_refused(0, limit_stacks(&request, 0));
	assert_start_refused(EBUSY, limit_stacks(&request, 0));
	assert_count(device_try(fd, PITOP_SET_CGROUPS, NULL), EFAULT);
	assert_count(device_try(fd, PITOP_READ_COUNTER, &reading), EINVAL);
	assert_count(device_try(fd, PITOP_TAKE_TALLIES, &(struct pitop_tallies){ 0 }), EINVAL);
	assert_count(try_map(fd, length, MAP_SHARED, length), 0);
	assert_count(try_map(fd, length, MAP_PRIVATE, 0), EINVAL);
	assert_count(try_map(fd, length + page, MAP_SHARED, 0), EINVAL);
	assert_count(try_map(fd, length, MAP_SHARED, page), EINVAL);
	assert_count(try_map(fd, length, MAP_SHARED, CPUS * length), ENXIO);
}

/* The same numbers on every run. */
static uint64_t next_random(void)
{
	static unsigned short state[3] = { 1, 2, 3 };

	return (uint64_t)jrand48(state) << 32 ^ (uint32_t)jrand48(state);
}

static uint32_t random_field(void)
{
	static const uint32_t edges[] = { 0, 1, 2, 3, 4096, 65536, INT32_MAX, UINT32_MAX };

	return next_random() % 3 ? edges[next_random() % ARRAY_SIZE(edges)] : next_random();
}

union argument {
	struct pitop_samples samples;
	struct pitop_input input;
	struct pitop_counter counter;
	struct pitop_calls calls;
	struct pitop_tallies tallies;
	uint32_t fields[sizeof(struct pitop_samples) / sizeof(uint32_t)];
};

/* A right argument with a few fields changed gets past more checks than noise does. */
static union argument damaged_argument(unsigned long request)
{
	static struct pitop_tally rows[PITOP_TALLIES_PER_CPU];
	static int self;
	union argument argument;

	self = getpid();
	struct pitop_target target =
		next_random() % 2 ? THE_SYSTEM : one_process(PITOP_TARGET_PROCESSES, &self);

	memset(&argument, 0, sizeof(argument));
	if (request == PITOP_START_SAMPLES) {
		argument.samples = small_request();
		argument.samples.target = target;
	} else if (request == PITOP_START_COUNTER) {
		argument.counter = (struct pitop_counter){ target, small_request().trigger };
	} else if (request == PITOP_START_CALLS) {
		argument.calls.target = target;
	} else if (request == PITOP_START_INPUT) {
		argument.input.ring_bytes = PITOP_SMALLEST_RING;
	} else if (request == PITOP_TAKE_TALLIES) {
		argument.tallies.tallies = (uintptr_t)rows;
	}
	size_t fields =
		CLAMP(_IOC_SIZE(request) / sizeof(uint32_t), 1, ARRAY_SIZE(argument.fields));

	for (uint64_t changes = 1 + next_random() % 3; changes--;)
		argument.fields[next_random() % fields] = random_field();
	/* Both are right, but rows could land on the test's own memory, and a guest has no time. */
	if (request == PITOP_TAKE_TALLIES && argument.tallies.tallies != (uintptr_t)rows)
		argument.tallies.tallies |= 1ULL << 63;
	if (request == PITOP_START_SAMPLES && argument.samples.period)
		argument.samples.period = MAX(argument.samples.period, NS_PER_MS);
	return argument;
}

static void assert_module_still_samples(void)
{
	struct device_session session = start_samples(samples_of(THE_SYSTEM, getppid_trigger()));

	make_calls();
	stop_and_drain(&session);
	assert_count(session.samples.count, CALLS);
	end_session(&session);
}

Test(misuse, random_requests_do_no_harm)
{
	static const unsigned long requests[] = {
		PITOP_GET_INFO,	    PITOP_START_SAMPLES,    PITOP_START_INPUT, PITOP_START_COUNTER,
		PITOP_START_CALLS,  PITOP_START_INTERRUPTS, PITOP_STOP,	       PITOP_GET_STATUS,
		PITOP_READ_COUNTER, PITOP_TAKE_TALLIES,
	};
	size_t started = 0, refused = 0;

	for (int file = 0; file < 60; file++) {
		AUTO_CLOSE int fd = device_open();

		for (int i = 0; i < 100; i++) {
			unsigned long request = requests[next_random() % ARRAY_SIZE(requests)];

			if (next_random() % 8 == 0)
				request = _IOC(next_random() % 4, PITOP_IOCTL_TYPE,
					       next_random() % 16, next_random() % 256);
			union argument argument = damaged_argument(request);
			int error = device_try(fd, request,
					       next_random() % 16 ?
						       &argument :
						       (void *)(next_random() | 1ULL << 63));

			started += !error && _IOC_DIR(request) == _IOC_WRITE;
			refused += error == EINVAL;
		}
		try_map(fd, random_field(), MAP_SHARED, (size_t)random_field() * getpagesize());
	}
	cr_assert(started > 30 && refused > 1000, "%zu started, %zu refused", started, refused);
	assert_module_still_samples();
}

static void scribble(struct perf_ring *ring)
{
	uint64_t *words = (uint64_t *)ring->control, head = ring->control->data_head;

	for (size_t i = 0; i < (getpagesize() + ring->size) / sizeof(*words); i += 1 + i / 256)
		words[i] = next_random();
	/* A tail near the truth is believed, and then need not be at a record or a word. */
	if (next_random() % 2)
		ring->control->data_tail = head + 100 - next_random() % (ring->size + 200);
}

Test(misuse, garbage_in_the_mapping_misleads_only_the_reader)
{
	struct pitop_samples request = samples_of(THE_SYSTEM, getppid_trigger());

	request.ring_bytes = PITOP_SMALLEST_RING;
	limit_stacks(&request, 512);
	struct device_session session = start_samples(request);
	struct perf_ring *ring = &session.rings[0];
	uint64_t head = 0;

	run_on_cpu(0);
	for (int round = 0; round < 200; round++) {
		uint64_t kept = status_of(&session).kept;

		ring->control->data_head = head;
		scribble(ring);
		call_getppid(10);
		poll(&(struct pollfd){ session.fd, POLLIN }, 1, 0);
		if (status_of(&session).kept > kept)
			head = ring->control->data_head;
	}
	struct pitop_status status = status_of(&session);

	cr_assert(status.kept && status.lost);
	assert_count(status.kept + status.lost, 2000);

	/* The kernel has kept its own head, so a true tail puts everything right. */
	ring->tail = ring->control->data_tail = head;
	call_getppid(10);
	drain_rings(&session);
	assert_count(session.samples.count, 10);
	end_session(&session);
}
