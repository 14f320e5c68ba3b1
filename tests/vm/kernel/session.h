/* Sessions of /dev/pitop, through its interface alone. Whatever goes wrong fails the test. */
#pragma once

#include <criterion/criterion.h>
#include <pitop_abi.h>

#include "base/vector.h"
#include "sampling/event.h"
#include "sampling/sources/perf/ring.h"

#define DEVICE_PATH "/dev/" PITOP_DEVICE_NAME

/* What the guests have. */
#define CPUS 2

/* A workload may put this on its stack, for samples to be searched for. */
#define STACK_MARK 0x5ca1ab1e0ddba11ULL

struct seen_sample {
	uint32_t pid, tid, cpu;
	uint64_t time, weight;
	enum user_state user;
	uint64_t program_counter;
	bool starts_elsewhere; /* its kernel stack does not start at its address */
	uint64_t kernel_frames[PITOP_DEEPEST_KERNEL_STACK];
	size_t kernel_frame_count, stack_size;
	bool has_mark;
	uint64_t frame_chain[2]; /* its first return addresses */
	struct pitop_task_id task;
};

struct device_session {
	int fd;
	struct perf_ring rings[CPUS];
	uint64_t register_mask;

	/* What has been drained. */
	VECTOR(struct seen_sample) samples;
	VECTOR(struct pitop_input_record) presses;
	uint64_t weight, told_lost, throttles;
};

typedef VECTOR(struct pitop_tally) tally_vector;

#define THE_SYSTEM ((struct pitop_target){ .kind = PITOP_TARGET_SYSTEM })
struct pitop_target one_process(uint32_t kind, const int *pid);

struct pitop_trigger software_trigger(uint64_t config);
struct pitop_trigger tracepoint_trigger(const char *folder); /* "sched/sched_switch" */

/* The entries to getppid(), which nothing but the workloads calls. */
struct pitop_trigger getppid_trigger(void);

/* Every event or, of a clock, each millisecond; with stacks, and with rings of 8 MB. */
struct pitop_samples samples_of(struct pitop_target target, struct pitop_trigger trigger);

void limit_stacks(struct pitop_samples *request, uint32_t bytes);

int device_open(void);

/* Returns the request's errno, or 0. */
int device_try(int fd, unsigned long request, const void *argument);

struct device_session start_samples(struct pitop_samples request);
struct device_session start_input(void);
struct device_session start_counter(struct pitop_target target, struct pitop_trigger trigger);
struct device_session start_calls(struct pitop_target target, uint32_t flags);
struct device_session start_interrupts(void);

/* Reads what is in the rings, with the decoder of perf's records. */
void drain_rings(struct device_session *session);
void stop_and_drain(struct device_session *session);

struct pitop_status status_of(const struct device_session *session);
struct pitop_reading reading_of(const struct device_session *session);

/* Takes every CPU's table. The rows live until the test ends. */
tally_vector take_tallies(const struct device_session *session);

/* The sum of the rows with that owner, or any with NO_ID, and that number. */
struct pitop_tally sum_tallies(tally_vector tallies, uint32_t owner, uint32_t number);

void unmap_rings(struct device_session *session);
void end_session(struct device_session *session);

#define assert_count(value, expected) check_count(value, expected, #value, __LINE__)
void check_count(uint64_t value, uint64_t expected, const char *what, int line);
