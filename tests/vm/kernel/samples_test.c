/* What a sample holds. */
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "vm/kernel/session.h"
#include "vm/kernel/workload.h"
#include "vm/support/guest.h"

#define PAGE 4096UL

TestSuite(samples, .timeout = 600);

static struct device_session sample_work(void (*work)(void), struct pitop_samples request)
{
	struct child child = child_hold(work);

	request.target = one_process(PITOP_TARGET_PROCESSES, &child.pid);
	struct device_session session = start_samples(request);

	child_finish(&child);
	stop_and_drain(&session);
	return session;
}

/* Apart, so that the mark is in no register that a deeper frame would save. */
static __attribute__((noinline)) void place_mark(volatile uint64_t *place)
{
	*place = STACK_MARK;
}

static __attribute__((noinline)) void call_below_untouched_pages(size_t pages)
{
	char array[(pages + 1) * PAGE];
	char *first = array + (-(uintptr_t)array & (PAGE - 1));

	must(!madvise(first, pages * PAGE, MADV_DONTNEED));
	call_getppid(1);
	__asm__ volatile("" : : "r"(array) : "memory");
}

static void *call_at_three_depths(void *unused)
{
	volatile uint64_t mark;

	place_mark(&mark);
	call_getppid(1);
	call_below_untouched_pages(4);
	call_below_untouched_pages(240);
	place_mark(&mark);
	return unused;
}

static void call_on_coroutine(void)
{
	volatile uint64_t mark;

	place_mark(&mark);
	call_getppid(1);
	place_mark(&mark);
}

static void call_on_every_kind_of_stack(void)
{
	/* Far from every other stack, and with nothing readable above it. */
	char *area = mmap(NULL, 64 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	static ucontext_t coroutine, home;

	must(area != MAP_FAILED && !mprotect(area, 4 * PAGE, PROT_READ | PROT_WRITE));
	run_on_cpu(0);
	run_in_thread(call_at_three_depths);
	call_at_three_depths(NULL);
	must(!getcontext(&coroutine));
	coroutine.uc_stack = (stack_t){ .ss_sp = area, .ss_size = 4 * PAGE };
	coroutine.uc_link = &home;
	makecontext(&coroutine, call_on_coroutine, 0);
	must(!swapcontext(&home, &coroutine));
}

Test(samples, hold_the_stack_in_use_and_step_over_untouched_pages)
{
	struct pitop_samples request = samples_of(THE_SYSTEM, getppid_trigger());

	request.stack_bytes = PITOP_MOST_STACK_BYTES;
	struct device_session session = sample_work(call_on_every_kind_of_stack, request);

	assert_count(session.samples.count, 7);
	for (size_t first = 0; first < 6; first += 3) {
		const struct seen_sample *shallow = &session.samples.items[first];
		const struct seen_sample *holed = shallow + 1, *deep = shallow + 2;

		cr_assert(shallow->has_mark && holed->has_mark && deep->has_mark);
		cr_assert_lt(shallow->stack_size, 4 * PAGE, "%zu bytes", shallow->stack_size);
		assert_count((holed->stack_size - shallow->stack_size) / PAGE, 5);
		assert_count((deep->stack_size - shallow->stack_size) / PAGE, 241);
	}
	cr_assert(session.samples.items[6].has_mark);
	cr_assert_lt(session.samples.items[6].stack_size, PAGE);
	end_session(&session);
}

static void call_below_a_large_array(void)
{
	char array[40 * PAGE];

	memset(array, 1, sizeof(array));
	__asm__ volatile("" : : "r"(array) : "memory");
	call_getppid(1);
	__asm__ volatile("" : : "r"(array) : "memory");
}

Test(samples, hold_only_the_start_of_a_stack_that_is_deeper_than_was_asked)
{
	static const struct {
		uint32_t asked, blind, least, most;
	} cases[] = { { 0, 0, 0, 0 },
		      { 10001, 10001, 10000, 10000 },
		      { 39 * PAGE, 10001, 10000, 10000 },
		      { PITOP_MOST_STACK_BYTES, 10001, 40 * PAGE, 44 * PAGE } };

	array_for_each(each, cases) {
		struct pitop_samples request = samples_of(THE_SYSTEM, getppid_trigger());

		request.stack_bytes = each->asked;
		request.blind_stack_bytes = each->blind;
		struct device_session session = sample_work(call_below_a_large_array, request);

		assert_count(session.samples.count, 1);
		size_t size = session.samples.items[0].stack_size;

		cr_assert(size >= each->least && size <= each->most, "%zu bytes", size);
		end_session(&session);
	}
}

static void call_often_below_a_large_array(void)
{
	run_on_cpu(0);
	for (int i = 0; i < 20; i++)
		call_below_a_large_array();
}

/* Seven eighths of the ring hold five such stacks, and all of it would hold six. */
Test(samples, are_cut_and_not_lost_when_deep_stacks_crowd_the_ring)
{
	struct pitop_samples request = samples_of(THE_SYSTEM, getppid_trigger());

	request.stack_bytes = PITOP_MOST_STACK_BYTES;
	request.ring_bytes = 1 << 20;
	struct device_session session = sample_work(call_often_below_a_large_array, request);

	assert_count(session.samples.count, 20);
	for (size_t i = 0; i < 5; i++)
		cr_assert_gt(session.samples.items[i].stack_size, 40 * PAGE);
	for (size_t i = 5; i < 20; i++)
		assert_count(session.samples.items[i].stack_size, PITOP_CROWDED_STACK_BYTES);
	end_session(&session);
}

static void call_with_made_frames(void)
{
	static volatile uint64_t outer[2];
	const uint64_t inner[] = { (uintptr_t)outer, 0x1111 };
	long number = SYS_getppid;

	outer[1] = 0x2222;
	__asm__ volatile("xchg %%rbx, %%rbp; syscall; xchg %%rbx, %%rbp"
			 : "+a"(number)
			 : "b"(inner)
			 : "rcx", "r11", "memory");
}

Test(samples, follow_frame_pointers_off_the_stack)
{
	struct device_session session =
		sample_work(call_with_made_frames, samples_of(THE_SYSTEM, getppid_trigger()));

	assert_count(session.samples.count, 1);
	assert_count(session.samples.items[0].frame_chain[0], 0x1111);
	assert_count(session.samples.items[0].frame_chain[1], 0x2222);
	end_session(&session);
}

static uint64_t kernel_address(const char *symbol)
{
	return strtoull(shell_ok("grep -m1 ' %s$' /proc/kallsyms", symbol), NULL, 16);
}

/* The entry code of system calls is shorter than this. */
static bool ends_in_entry_code(const struct seen_sample *sample, uint64_t entry)
{
	return sample->kernel_frame_count > 1 &&
	       sample->kernel_frames[sample->kernel_frame_count - 1] - entry < 512;
}

static void stay_in_calls(void)
{
	for (uint64_t end = clock_read(CLOCK_THREAD_CPUTIME_ID) + 300 * NS_PER_MS;
	     clock_read(CLOCK_THREAD_CPUTIME_ID) < end;)
		;
}

Test(samples, follow_the_kernels_stack_to_its_entry)
{
	uint64_t entry = kernel_address("entry_SYSCALL_64");
	struct device_session traced = sample_work(
		make_calls, samples_of(THE_SYSTEM, tracepoint_trigger("raw_syscalls/sys_enter")));
	struct device_session timed = sample_work(
		stay_in_calls, samples_of(THE_SYSTEM, software_trigger(PERF_COUNT_SW_CPU_CLOCK)));
	size_t whole = 0, in_kernel = 0;

	vector_for_each(sample, &traced.samples)
		whole += ends_in_entry_code(sample, entry) && sample->user == USER_NATIVE;
	cr_assert_geq(whole, CALLS);
	assert_count(whole, traced.samples.count);
	whole = 0;
	vector_for_each(sample, &timed.samples) {
		in_kernel += sample->kernel_frame_count > 0;
		whole += ends_in_entry_code(sample, entry);
	}
	/* The others are in page faults. */
	cr_assert(whole && whole > in_kernel / 2, "%zu of %zu", whole, in_kernel);
	end_session(&traced);
	end_session(&timed);
}

/* A clock takes any precision, and so reaches the code that hardware counters would. */
Test(samples, that_are_precise_have_the_kernels_stack_too)
{
	uint64_t entry = kernel_address("entry_SYSCALL_64");
	struct pitop_samples request =
		samples_of(THE_SYSTEM, software_trigger(PERF_COUNT_SW_CPU_CLOCK));
	size_t whole = 0, in_kernel = 0;

	request.precision = 2;
	struct device_session session = sample_work(stay_in_calls, request);

	vector_for_each(sample, &session.samples) {
		if (!sample->kernel_frame_count)
			continue;
		in_kernel++;
		whole += ends_in_entry_code(sample, entry);
		cr_assert_not(sample->starts_elsewhere, "the handler's frames stay");
	}
	cr_assert(whole && whole > in_kernel / 2, "%zu of %zu", whole, in_kernel);
	end_session(&session);
}

static void spin_with_mark(void)
{
	volatile uint64_t mark;

	run_on_cpu(0);
	for (place_mark(&mark);;)
		call_getppid(100);
}

/* This tracepoint fires inside the NMI. */
Test(samples, can_be_taken_in_an_nmi)
{
	struct child child = child_hold(spin_with_mark);
	struct pitop_samples request = samples_of(one_process(PITOP_TARGET_PROCESSES, &child.pid),
						  tracepoint_trigger("nmi/nmi_handler"));
	struct device_session session = start_samples(request);
	uint64_t handler = kernel_address("exc_nmi");
	size_t whole = 0;

	child_release(&child);
	for (uint64_t since = 0; whole < 3; session.samples.count = 0) {
		cr_assert(keep_waiting(&since), "only %zu samples are whole", whole);
		guest_send_nmi();
		drain_rings(&session);
		vector_for_each(sample, &session.samples)
			for (size_t i = 0; i < sample->kernel_frame_count; i++)
				whole += sample->kernel_frames[i] - handler < 1024 &&
					 sample->has_mark;
	}
	child_kill(&child);
	end_session(&session);
}

Test(samples, leave_out_the_reader_and_give_kernel_threads_no_user_side)
{
	struct pitop_samples request =
		samples_of(THE_SYSTEM, tracepoint_trigger("sched/sched_switch"));
	uint64_t start = clock_now();
	size_t of_kernel_threads = 0;

	request.flags = PITOP_SAMPLE_SKIP_SELF;
	struct device_session session = start_samples(request);
	int64_t rcu_thread = strtol(shell_ok("grep -lx 'rcu_preempt\\|rcu_sched' /proc/[0-9]*/comm"
					     " | cut -d/ -f3"),
				    NULL, 10);

	/* Ending a session waits for a grace period, which that thread sees to. */
	struct device_session other = start_interrupts();

	end_session(&other);
	stop_and_drain(&session);
	uint64_t end = clock_now();
	bool sound = true;

	vector_for_each(sample, &session.samples) {
		sound &= sample->pid != (uint32_t)getpid();
		sound &= sample->time > start && sample->time < end;
		if (sample->pid == rcu_thread) {
			of_kernel_threads++;
			sound &= sample->user == USER_NONE && !sample->stack_size;
			sound &= sample->kernel_frame_count > 2;
		}
	}
	cr_assert(sound);
	cr_assert_gt(of_kernel_threads, 0);
	end_session(&session);
}

static volatile uint32_t running_task;

static void run_tasks(void)
{
	run_on_cpu(0);
	for (running_task = 100; running_task < 110; running_task++)
		call_getppid(1);
}

static struct device_session sample_tasks(uint64_t address)
{
	struct pitop_samples request = samples_of(THE_SYSTEM, getppid_trigger());

	request.flags = PITOP_SAMPLE_TASK_ID;
	request.task_address = address;
	struct device_session session = sample_work(run_tasks, request);

	assert_count(session.samples.count, 10);
	return session;
}

Test(samples, read_the_task_id_of_the_moment_and_only_from_user_memory)
{
	uint64_t kernel_text = strtoull(shell_ok("grep -m1 ' _stext$' /proc/kallsyms"), NULL, 16);
	const uint64_t unreadable[] = { kernel_text, 0, (1ULL << 47) - 2, UINT64_MAX - 1 };
	struct device_session session = sample_tasks((uintptr_t)&running_task);

	for (uint32_t i = 0; i < 10; i++) {
		cr_assert(session.samples.items[i].task.valid);
		assert_count(session.samples.items[i].task.id, 100 + i);
	}
	end_session(&session);
	cr_assert_neq(kernel_text, 0);
	array_for_each(address, unreadable) {
		session = sample_tasks(*address);
		vector_for_each(sample, &session.samples)
			cr_assert(!sample->task.valid && !sample->task.id, "%#" PRIx64, *address);
		end_session(&session);
	}
}

#define BURST 40000

static void make_a_burst(void)
{
	run_on_cpu(0);
	call_getppid(BURST);
	/* Long enough for the burst to be forgotten. */
	sleep(2);
	call_getppid(1);
}

Test(samples, keep_their_total_weight_when_thinned)
{
	struct pitop_samples request = samples_of(THE_SYSTEM, getppid_trigger());

	request.flags = PITOP_SAMPLE_THIN;
	limit_stacks(&request, 0);
	struct device_session session = sample_work(make_a_burst, request);

	assert_count(status_of(&session).lost, 0);
	cr_assert(session.weight <= BURST + 1 && session.weight >= BURST * 0.99, "%" PRIu64,
		  session.weight);
	cr_assert_lt(session.samples.count, BURST / 2);
	assert_count(session.samples.items[0].weight, 1);
	assert_count(vector_last(&session.samples)->weight, 1);
	end_session(&session);
}

static void make_calls_on_one_cpu(void)
{
	run_on_cpu(0);
	make_calls();
}

Test(samples, wake_the_reader_when_a_ring_fills)
{
	struct child child = child_hold(make_calls_on_one_cpu);
	struct pitop_samples request =
		samples_of(one_process(PITOP_TARGET_PROCESSES, &child.pid), getppid_trigger());

	request.ring_bytes = PITOP_SMALLEST_RING;
	struct device_session session = start_samples(request);
	struct pollfd waiting = { session.fd, POLLIN };

	assert_count(poll(&waiting, 1, 0), 0);
	child_release(&child);
	assert_count(poll(&waiting, 1, -1), 1);
	assert_count(waiting.revents, POLLIN);
	child_finish(&child);
	drain_rings(&session);
	assert_count(poll(&waiting, 1, 0), 0);
	end_session(&session);
}

Test(samples, that_a_stalled_reader_misses_are_counted_and_add_up)
{
	struct pitop_samples request = samples_of(THE_SYSTEM, getppid_trigger());

	request.ring_bytes = PITOP_SMALLEST_RING;
	struct device_session session = start_samples(request);
	uint64_t lost = 0;

	for (uint64_t round = 1; round <= 3; round++) {
		struct child child = child_hold(make_calls_on_one_cpu);

		child_finish(&child);
		drain_rings(&session);
		struct pitop_status status = status_of(&session);

		/* The ring tells of a loss with the first record that has room again. */
		assert_count(session.told_lost, lost);
		cr_assert_gt(status.lost, lost);
		assert_count(status.kept, session.samples.count);
		assert_count(status.kept + status.lost, round * CALLS);
		lost = status.lost;
	}
	stop_and_drain(&session);
	make_calls();
	assert_count(status_of(&session).kept + status_of(&session).lost, 3 * CALLS);
	end_session(&session);
}

static void set_rate_limit(const char *rate)
{
	cr_assert(set_kernel_file("/proc/sys/kernel/perf_event_max_sample_rate", rate));
}

static void lift_rate_limit(void)
{
	set_rate_limit("100000");
}

Test(samples, tell_when_the_kernel_throttles_them, .fini = lift_rate_limit)
{
	struct pitop_samples request =
		samples_of(THE_SYSTEM, software_trigger(PERF_COUNT_SW_CPU_CLOCK));

	request.flags = PITOP_SAMPLE_FREQUENCY;
	request.period = 1000;
	limit_stacks(&request, 0);
	set_rate_limit("100");
	struct device_session session = start_samples(request);

	for (uint64_t since = 0; !session.throttles; drain_rings(&session)) {
		cr_assert(keep_waiting(&since), "no throttling was told of");
		burn_cpu(20 * NS_PER_MS);
	}
	assert_count(session.weight, session.samples.count * NS_PER_MS);
	end_session(&session);
}
