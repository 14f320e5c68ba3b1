/* Sessions, CPUs and the module itself come and go. The kernel's log is checked after the run. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "vm/kernel/session.h"
#include "vm/kernel/workload.h"
#include "vm/support/guest.h"

#define SECOND_CPU "/sys/devices/system/cpu/cpu1/online"

static void restore_guest(void)
{
	guest_load_module();
	guest_set_second_cpu(true);
}

TestSuite(lifetime, .timeout = 600, .fini = restore_guest);

static int64_t module_users(void)
{
	int64_t users;

	cr_assert(file_read_number(&users, "/sys/module/pitop/refcnt"));
	return users;
}

/* How many pieces of virtual memory the module's own code has asked for, and still has. */
static size_t module_allocations(void)
{
	AUTO_FREE char *areas = file_read_text("/proc/vmallocinfo");
	size_t count = 0;

	cr_assert_not_null(areas);
	for (const char *at = areas; (at = strstr(at, "[pitop]")); at++)
		count++;
	return count;
}

static struct pitop_samples clock_samples(struct pitop_target target)
{
	struct pitop_samples request =
		samples_of(target, software_trigger(PERF_COUNT_SW_CPU_CLOCK));

	request.ring_bytes = 4 * PITOP_SMALLEST_RING;
	return request;
}

Test(lifetime, fifty_loads_and_unloads)
{
	for (int cycle = 0; cycle < 50; cycle++) {
		guest_unload_module();
		cr_assert(access(DEVICE_PATH, F_OK) && errno == ENOENT);
		guest_load_module();
		struct device_session session = start_samples(clock_samples(THE_SYSTEM));

		while (!status_of(&session).kept)
			burn_cpu(NS_PER_MS);
		end_session(&session);
	}
}

static void fork_and_call_for_ever(void)
{
	for (;;) {
		if (!fork()) {
			call_getppid(20);
			_exit(0);
		}
		wait(NULL);
	}
}

static struct pitop_target busy_target;
static struct pitop_trigger call_trigger;

static int start_or_exit(unsigned long request, const void *argument)
{
	int fd = open(DEVICE_PATH, O_RDWR);

	must(!device_try(fd, request, argument));
	return fd;
}

static void read_everything(void)
{
	struct pitop_samples requests[] = { clock_samples(THE_SYSTEM), clock_samples(busy_target),
					    samples_of(busy_target, call_trigger) };

	array_for_each(request, requests)
		must(mmap(NULL, getpagesize() + request->ring_bytes, PROT_READ, MAP_SHARED,
			  start_or_exit(PITOP_START_SAMPLES, request), 0) != MAP_FAILED);
	start_or_exit(PITOP_START_COUNTER, &(struct pitop_counter){ busy_target, call_trigger });
	start_or_exit(PITOP_START_CALLS, &(struct pitop_calls){ busy_target });
	start_or_exit(PITOP_START_INTERRUPTS, &(struct pitop_interrupts){ 0 });
	start_or_exit(PITOP_START_INPUT, &(struct pitop_input){ PITOP_SMALLEST_RING });
	open(DEVICE_PATH, O_RDWR);
	for (;;)
		pause();
}

#define READERS_FILES 8

Test(lifetime, a_killed_reader_leaves_nothing_behind)
{
	struct child busy = child_hold(fork_and_call_for_ever);

	busy_target = one_process(PITOP_TARGET_PROCESSES, &busy.pid);
	call_trigger = getppid_trigger();
	child_release(&busy);
	/* The earlier ones die in the middle of some start. */
	for (int files = 2; files <= READERS_FILES; files += 3) {
		struct child reader = child_hold(read_everything);

		child_release(&reader);
		for (uint64_t since = 0; module_users() < files;)
			cr_assert(keep_waiting(&since), "the reader did not start");
		cr_assert_gt(module_allocations(), 0);
		cr_assert(syscall(SYS_delete_module, "pitop", O_NONBLOCK) && errno == EWOULDBLOCK);
		child_kill(&reader);
		assert_count(module_users(), 0);
		assert_count(module_allocations(), 0);
	}
	guest_unload_module();
	child_kill(&busy);
}

Test(lifetime, a_mapping_keeps_its_session_after_the_close_but_not_in_a_child)
{
	struct device_session session = start_samples(samples_of(THE_SYSTEM, getppid_trigger()));

	file_close(&session.fd);
	struct child idle = child_hold(make_calls);

	make_calls();
	drain_rings(&session);
	assert_count(session.samples.count, CALLS);
	assert_count(module_users(), 1);
	end_session(&session);
	assert_count(module_users(), 0);
	child_finish(&idle);
}

Test(lifetime, two_readers_do_not_disturb_each_other)
{
	struct pitop_samples request = samples_of(THE_SYSTEM, getppid_trigger());

	limit_stacks(&request, 512);
	struct device_session first = start_samples(request), second = start_samples(request);
	struct device_session first_calls = start_calls(THE_SYSTEM, 0);
	struct device_session second_calls = start_calls(THE_SYSTEM, 0);

	make_calls();
	drain_rings(&first);
	assert_count(first.samples.count, CALLS);
	assert_count(sum_tallies(take_tallies(&first_calls), NO_ID, SYS_getppid).count, CALLS);
	end_session(&first);
	end_session(&first_calls);
	make_calls();
	drain_rings(&second);
	assert_count(second.samples.count, 2 * CALLS);
	assert_count(sum_tallies(take_tallies(&second_calls), NO_ID, SYS_getppid).count, 2 * CALLS);
	end_session(&second);
	end_session(&second_calls);
}

static void await_clock_sample_on(struct device_session *session, uint32_t cpu)
{
	uint64_t start = clock_now();

	run_on_cpu(cpu);
	for (uint64_t since = 0;;) {
		burn_cpu(5 * NS_PER_MS);
		session->samples.count = 0;
		drain_rings(session);
		vector_for_each(sample, &session->samples)
			if (sample->cpu == cpu && sample->time > start)
				return;
		cr_assert(keep_waiting(&since), "CPU %u is not sampled", cpu);
	}
}

Test(lifetime, a_cpu_that_comes_back_is_sampled_and_counted_again)
{
	const int self = getpid();

	guest_set_second_cpu(false);
	/* The latest session is renewed first, so once this one samples, the counter counts. */
	struct device_session system = start_samples(clock_samples(THE_SYSTEM));
	struct device_session counter = start_counter(THE_SYSTEM, getppid_trigger());
	struct device_session own =
		start_samples(clock_samples(one_process(PITOP_TARGET_PROCESSES, &self)));
	struct device_session calls = start_calls(THE_SYSTEM, 0), interrupts = start_interrupts();

	for (uint64_t round = 1; round <= 3; round++) {
		guest_set_second_cpu(true);
		await_clock_sample_on(&system, 1);
		await_clock_sample_on(&own, 1);
		make_calls();
		run_on_cpu(0);
		guest_set_second_cpu(false);
		await_clock_sample_on(&system, 0);
		assert_count(reading_of(&counter).value, round * CALLS);
		assert_count(sum_tallies(take_tallies(&calls), self, SYS_getppid).count, CALLS);
	}
	assert_count(status_of(&system).unwatched, 0);
	end_session(&system);
	end_session(&counter);
	end_session(&own);
	end_session(&calls);
	end_session(&interrupts);
}

static void switch_second_cpu_for_ever(void)
{
	for (;;) {
		must(set_kernel_file(SECOND_CPU, "0") && set_kernel_file(SECOND_CPU, "1"));
		usleep(20000);
	}
}

/* They fire under the scheduler's locks, in interrupts, and in what the handler itself does. */
static const char *const awkward_tracepoints[] = {
	"sched/sched_wakeup",	      "timer/hrtimer_expire_entry", "exceptions/page_fault_kernel",
	"irq_vectors/irq_work_entry", "kmem/kmem_cache_free",	    "sched/sched_process_exit",
};

Test(lifetime, sessions_on_awkward_tracepoints_come_and_go_while_a_cpu_does)
{
	struct child busy = child_hold(fork_and_call_for_ever);
	struct child switcher = child_hold(switch_second_cpu_for_ever);
	struct device_session sessions[ARRAY_SIZE(awkward_tracepoints)];

	child_release(&busy);
	child_release(&switcher);
	for (size_t i = 0; i < ARRAY_SIZE(sessions); i++) {
		struct pitop_samples request =
			samples_of(THE_SYSTEM, tracepoint_trigger(awkward_tracepoints[i]));

		request.ring_bytes = PITOP_SMALLEST_RING;
		request.flags =
			PITOP_SAMPLE_TASK_ID; /* at the address 0, to fault at each sample */
		sessions[i] = start_samples(request);
	}
	while (!status_of(&sessions[ARRAY_SIZE(sessions) - 1]).kept)
		usleep(1000);
	array_for_each(session, sessions) {
		stop_and_drain(session);
		assert_count(session->samples.count, status_of(session).kept);
		assert_count(status_of(session).unwatched, 0);
		end_session(session);
	}
	child_kill(&switcher);
	child_kill(&busy);
}
