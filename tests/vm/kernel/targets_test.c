/* Whose events count. Each test watches by samples, by a counter and by tallies at once. */
#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "vm/kernel/session.h"
#include "vm/kernel/workload.h"
#include "vm/support/guest.h"

TestSuite(targets, .timeout = 600);

struct watch {
	struct device_session samples, counter, calls;
	struct device_session samples_on_cpus;
};

static struct watch watch_on(struct pitop_target target, struct pitop_trigger trigger)
{
	struct pitop_samples request = samples_of(target, trigger);

	limit_stacks(&request, 512);
	struct watch watch = { start_samples(request), start_counter(target, trigger),
			       start_calls(target, 0) };

	request.flags = PITOP_SAMPLE_ON_CPUS;
	watch.samples_on_cpus = start_samples(request);
	return watch;
}

static void end_watch(struct watch *watch)
{
	end_session(&watch->samples);
	end_session(&watch->samples_on_cpus);
	end_session(&watch->counter);
	end_session(&watch->calls);
}

static void assert_saw(struct watch *watch, uint64_t calls)
{
	stop_and_drain(&watch->samples);
	assert_count(watch->samples.samples.count, calls);
	stop_and_drain(&watch->samples_on_cpus);
	assert_count(watch->samples_on_cpus.samples.count, calls);
	assert_count(reading_of(&watch->counter).value, calls);
	assert_count(sum_tallies(take_tallies(&watch->calls), NO_ID, SYS_getppid).count, calls);
	end_watch(watch);
}

static void *make_calls_in_thread(void *unused)
{
	make_calls();
	return unused;
}

static void leave_an_orphan(void)
{
	int parent_lives[2];
	char nothing;

	make_calls();
	run_in_thread(make_calls_in_thread);
	must(!pipe(parent_lives));
	if (fork())
		return;
	close(parent_lives[1]);
	must(!read(parent_lives[0], &nothing, 1));
	run_in_thread(make_calls_in_thread);
}

Test(targets, take_in_threads_and_orphans_but_no_stranger_with_a_reused_number)
{
	cr_assert(!prctl(PR_SET_CHILD_SUBREAPER, 1));
	struct child child = child_hold(leave_an_orphan);
	struct watch watch =
		watch_on(one_process(PITOP_TARGET_PROCESSES, &child.pid), getppid_trigger());

	child_finish(&child);
	cr_assert_gt(wait(NULL), 0);
	/* A kernel thread may get the number first. */
	for (uint64_t since = 0;;) {
		cr_assert(set_kernel_file("/proc/sys/kernel/ns_last_pid",
					  scratch_text("%d", child.pid - 1)));
		struct child stranger = child_hold(make_calls);

		child_finish(&stranger);
		if (stranger.pid == child.pid)
			break;
		cr_assert(keep_waiting(&since), "the number was not given out again");
	}
	assert_saw(&watch, 3 * CALLS);
}

static void call_and_exec_a_shell(void)
{
	make_calls();
	/* A shell asks for its parent once, to set $PPID. */
	execl("/bin/dash", "dash", "-c", "/bin/dash -c :; /bin/dash -c :; :", NULL);
	must(false);
}

Test(targets, begin_at_the_exec_of_a_held_command)
{
	struct child child = child_hold(call_and_exec_a_shell);
	struct watch watch =
		watch_on(one_process(PITOP_TARGET_COMMAND, &child.pid), getppid_trigger());

	child_finish(&child);
	assert_saw(&watch, 3);
}

static const char *setuid_shell;

static void call_and_exec_a_setuid_shell(void)
{
	make_calls();
	execl(setuid_shell, "dash", "-c", "/bin/dash -c :; :", NULL);
	must(false);
}

Test(targets, leave_out_a_process_from_when_it_is_setuid)
{
	shell_ok("cp /bin/dash . && chown 65534 dash && chmod 4755 dash");
	setuid_shell = scratch_text("%s", shell_ok("printf %%s/dash \"$PWD\""));
	struct child child = child_hold(call_and_exec_a_setuid_shell);
	struct watch watch =
		watch_on(one_process(PITOP_TARGET_PROCESSES, &child.pid), getppid_trigger());

	child_finish(&child);
	stop_and_drain(&watch.samples);
	stop_and_drain(&watch.samples_on_cpus);
	assert_count(watch.samples.samples.count, CALLS);
	assert_count(watch.samples_on_cpus.samples.count, CALLS);
	/* Tallies need no mappings, and show that the two shells did make their calls. */
	assert_count(sum_tallies(take_tallies(&watch.calls), NO_ID, SYS_getppid).count, CALLS + 2);
	end_watch(&watch);
}

#define CGROUPS "/sys/fs/cgroup/"

static void call_in_four_cgroups(void)
{
	static const char *const members[] = { CGROUPS "one/cgroup.procs",
					       CGROUPS "one/inner/cgroup.procs",
					       CGROUPS "two/cgroup.procs", CGROUPS "cgroup.procs" };

	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		must(set_kernel_file(members[i], "0"));
		call_getppid(1 << i);
	}
}

static uint64_t cgroup_id(const char *folder)
{
	struct stat status;

	cr_assert(!mkdir(folder, 0755) && !stat(folder, &status));
	return status.st_ino;
}

static void remove_cgroups(void)
{
	rmdir(CGROUPS "one/inner");
	rmdir(CGROUPS "one");
	rmdir(CGROUPS "two");
}

static size_t count_in_four_cgroups(struct device_session *session)
{
	struct child child = child_hold(call_in_four_cgroups);

	session->samples.count = 0;
	child_finish(&child);
	drain_rings(session);
	return session->samples.count;
}

Test(targets, can_be_cgroups_with_those_below_them, .fini = remove_cgroups)
{
	struct pitop_samples request = samples_of(THE_SYSTEM, getppid_trigger());

	request.cgroups.ids[0] = cgroup_id(CGROUPS "one");
	struct device_session session = start_samples(request);
	struct pitop_cgroups others = { { cgroup_id(CGROUPS "one/inner"),
					  cgroup_id(CGROUPS "two") } };

	assert_count(count_in_four_cgroups(&session), 1 + 2);
	assert_count(device_try(session.fd, PITOP_SET_CGROUPS, &others), 0);
	assert_count(count_in_four_cgroups(&session), 2 + 4);
	end_session(&session);
}

#define MOST_THREADS 150

static struct {
	sem_t growing;
	volatile bool watched;
} * crowd;

static pthread_rwlock_t calls_allowed = PTHREAD_RWLOCK_INITIALIZER;

static void *call_once_allowed(void *unused)
{
	pthread_rwlock_rdlock(&calls_allowed);
	call_getppid(1);
	return unused;
}

static void grow_a_crowd(void)
{
	pthread_t threads[MOST_THREADS];

	pthread_rwlock_wrlock(&calls_allowed);
	for (size_t i = 0; i < MOST_THREADS; i++) {
		must(!pthread_create(&threads[i], NULL, call_once_allowed, NULL));
		if (i == 30)
			sem_post(&crowd->growing);
		usleep(1000);
	}
	while (!crowd->watched)
		usleep(1000);
	pthread_rwlock_unlock(&calls_allowed);
	array_for_each(thread, threads)
		pthread_join(*thread, NULL);
}

Test(targets, have_each_thread_once_though_threads_start_during_the_attach)
{
	crowd = mmap(NULL, sizeof(*crowd), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	cr_assert(crowd != MAP_FAILED && !sem_init(&crowd->growing, true, 0));
	struct child child = child_hold(grow_a_crowd);
	const int twice[] = { child.pid, child.pid };
	struct pitop_target target = { PITOP_TARGET_PROCESSES, 2, (uintptr_t)twice };

	child_release(&child);
	sem_wait(&crowd->growing);
	struct watch watch = watch_on(target, getppid_trigger());

	crowd->watched = true;
	child_finish(&child);
	stop_and_drain(&watch.samples);
	uint64_t counted = reading_of(&watch.counter).value;
	AUTO_VECTOR id_vector sampled = { 0 };

	vector_for_each(sample, &watch.samples.samples)
		if (!id_vector_contains(&sampled, sample->tid))
			vector_push(&sampled, sample->tid);
	assert_count(watch.samples.samples.count, sampled.count);
	stop_and_drain(&watch.samples_on_cpus);
	assert_count(watch.samples_on_cpus.samples.count, MOST_THREADS);
	/* A trigger misses a thread whose creation stalls for all of the attach. */
	cr_assert_geq(sampled.count, MOST_THREADS - 1);
	cr_assert(counted == MOST_THREADS || counted == MOST_THREADS - 1);
	assert_count(sum_tallies(take_tallies(&watch.calls), NO_ID, SYS_getppid).count,
		     MOST_THREADS);
	end_watch(&watch);
}

static void watch_self_as_process_one(void)
{
	const int self = 1;
	struct pitop_target target = one_process(PITOP_TARGET_PROCESSES, &self);
	static struct pitop_tally rows[PITOP_TALLIES_PER_CPU];
	struct pitop_tallies take = { (uintptr_t)rows, 0 };
	struct pitop_samples request = { target, software_trigger(PERF_COUNT_SW_PAGE_FAULTS), 1,
					 .ring_bytes = PITOP_SMALLEST_RING };
	int calls = open(DEVICE_PATH, O_RDWR), samples = open(DEVICE_PATH, O_RDWR);

	run_on_cpu(0);
	must(!device_try(calls, PITOP_START_CALLS, &(struct pitop_calls){ target }));
	must(!device_try(calls, PITOP_TAKE_TALLIES, &take) && take.count && rows[0].owner == 1);
	must(!device_try(samples, PITOP_START_SAMPLES, &request));
	uint64_t *ring =
		mmap(NULL, getpagesize() + PITOP_SMALLEST_RING, PROT_READ, MAP_SHARED, samples, 0);
	volatile char *fresh = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(ring != MAP_FAILED && fresh != MAP_FAILED);
	*fresh = 1;
	/* After the first record's header and address. */
	const volatile struct pitop_origin *origin = (void *)(ring + getpagesize() / 8 + 2);

	must(origin->pid == 1 && origin->tid == 1);
}

static void enter_a_namespace(void)
{
	int status = -1;

	must(!unshare(CLONE_NEWPID));
	if (!fork()) {
		watch_self_as_process_one();
		return;
	}
	must(wait(&status) > 0 && !status);
}

Test(targets, go_by_the_numbers_of_the_readers_namespace)
{
	struct child child = child_hold(enter_a_namespace);

	child_finish(&child);
}

#define I386_GETPPID 64
#define I386_BASE 0x8048000

static const char *program_32;

static void exec_program_32(void)
{
	execl(program_32, program_32, NULL);
	must(false);
}

/* By hand, so that the tests need no second compiler. */
static const char *write_program_32(void)
{
	const struct program {
		Elf32_Ehdr file;
		Elf32_Phdr segment, stack;
		uint8_t code[16];
	} program = {
		{ { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT },
		  .e_type = ET_EXEC,
		  .e_machine = EM_386,
		  .e_version = EV_CURRENT,
		  .e_entry = I386_BASE + offsetof(struct program, code),
		  .e_phoff = offsetof(struct program, segment),
		  .e_ehsize = sizeof(Elf32_Ehdr),
		  .e_phentsize = sizeof(Elf32_Phdr),
		  .e_phnum = 2 },
		{ PT_LOAD, .p_vaddr = I386_BASE, .p_filesz = sizeof(program),
		  .p_memsz = sizeof(program), .p_flags = PF_R | PF_X },
		{ PT_GNU_STACK, .p_flags = PF_R | PF_W },
		/* mov $64, %eax; int $0x80; mov $1, %eax; xor %ebx, %ebx; int $0x80 */
		{ 0xb8, I386_GETPPID, 0, 0, 0, 0xcd, 0x80, 0xb8, 1, 0, 0, 0, 0x31, 0xdb, 0xcd,
		  0x80 },
	};
	const char *path = scratch_write_bytes("program32", &program, sizeof(program));

	cr_assert(!chmod(path, 0700));
	return path;
}

Test(targets, that_run_32_bit_code_are_marked)
{
	program_32 = write_program_32();
	struct child child = child_hold(exec_program_32);
	struct watch watch = watch_on(one_process(PITOP_TARGET_COMMAND, &child.pid),
				      tracepoint_trigger("raw_syscalls/sys_enter"));

	child_finish(&child);
	stop_and_drain(&watch.samples);
	assert_count(watch.samples.samples.count, 2);
	vector_for_each(sample, &watch.samples.samples) {
		assert_count(sample->user, USER_FOREIGN);
		cr_assert_lt(sample->program_counter - I386_BASE, 256);
	}
	tally_vector tallies = take_tallies(&watch.calls);

	assert_count(sum_tallies(tallies, child.pid, PITOP_CALL_32_BIT | I386_GETPPID).count, 1);
	assert_count(status_of(&watch.calls).kept, 2);
	end_watch(&watch);
}

static void make_calls_on_each_cpu(void)
{
	for (int cpu = 0; cpu < CPUS; cpu++) {
		run_on_cpu(cpu);
		call_getppid(CALLS + cpu);
	}
}

Test(targets, can_be_some_of_the_cpus)
{
	const int second = 1;
	struct device_session counter =
		start_counter(one_process(PITOP_TARGET_SYSTEM, &second), getppid_trigger());
	struct child child = child_hold(make_calls_on_each_cpu);

	child_finish(&child);
	struct pitop_reading reading = reading_of(&counter);

	assert_count(reading.value, CALLS + 1);
	cr_assert_gt(reading.enabled, 0);
	assert_count(reading.running, reading.enabled);
	end_session(&counter);
}
