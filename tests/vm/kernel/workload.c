#include "vm/kernel/workload.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

struct child child_hold(void (*work)(void))
{
	int gate[2];
	char signal;

	cr_assert(!pipe(gate));
	int pid = fork();

	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		must(read(gate[0], &signal, 1) == 1);
		work();
		_exit(0);
	}
	cr_assert_gt(pid, 0);
	close(gate[0]);
	return (struct child){ pid, gate[1] };
}

void child_release(struct child *child)
{
	if (child->gate >= 0)
		cr_assert(file_write_all(child->gate, "", 1));
	file_close(&child->gate);
}

void child_finish(struct child *child)
{
	int status = -1;

	child_release(child);
	waitpid(child->pid, &status, 0);
	cr_assert_eq(status, 0, "the workload ended with the wait status %#x", status);
}

void child_kill(struct child *child)
{
	int status = 0;

	kill(child->pid, SIGKILL);
	waitpid(child->pid, &status, 0);
	file_close(&child->gate);
	cr_assert(WIFSIGNALED(status), "the workload had ended, with the wait status %#x", status);
}

void must(bool condition)
{
	if (!condition)
		_exit(1);
}

bool set_kernel_file(const char *path, const char *text)
{
	AUTO_CLOSE int fd = getenv("PITOP_GUEST") ? open(path, O_WRONLY | O_CLOEXEC) : -1;

	return fd >= 0 && file_write_all(fd, text, strlen(text));
}

void call_getppid(unsigned times)
{
	while (times--)
		syscall(SYS_getppid);
}

void burn_cpu(uint64_t nanoseconds)
{
	uint64_t end = clock_read(CLOCK_THREAD_CPUTIME_ID) + nanoseconds;

	while (clock_read(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 10000; i++)
			;
}

void run_on_cpu(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	must(!sched_setaffinity(0, sizeof(only), &only));
}

void run_in_thread(void *(*function)(void *))
{
	pthread_t thread;

	must(!pthread_create(&thread, NULL, function, NULL) && !pthread_join(thread, NULL));
}

void make_calls(void)
{
	call_getppid(CALLS);
}
