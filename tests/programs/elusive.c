/*
 * Uses CPU time in ways that samples miss. Usage: elusive NAME [wait]
 *
 *   threads   1,000 times: 0.3 ms in dispatch(), then a thread "task" of 0.4 ms; all on one CPU
 *   commands  200 ms in spin(), then 500 commands that end at once
 *   kernel    a thread "reader" with 400 ms in the kernel, beside "spinner" with 400 ms in spin()
 *   sleeps    20,000 sleeps of a few microseconds
 *   pool      2,000 threads that each use 0.3 ms, and stay until the end
 *
 * With "wait" it prints "ready", and starts at SIGUSR1. What came before is left out of its usage.
 */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "truth.h"

#define POOL_THREADS 2000

static _Atomic int64_t task_ns;
static pthread_barrier_t all_done;

INLINED int64_t burn_us(int microseconds)
{
	int64_t start = thread_cpu_ns(), now = start;

	for (; now < start + microseconds * 1000LL; now = thread_cpu_ns())
		for (int turns = 20000; turns; turns--)
			__asm__ volatile("");
	return now - start;
}

static pthread_t start_thread(void *(*function)(void *))
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 << 10);
	if (pthread_create(&thread, &attributes, function, NULL))
		exit(1);
	return thread;
}

/* A sum that was not taken as one stretch. */
static void print_sum(const char *name, int64_t nanoseconds)
{
	truth_print("cpu", name, nanoseconds);
	truth_print("on_cpu", name, nanoseconds);
}

SEPARATE static void *spin(void *nothing)
{
	prctl(PR_SET_NAME, "spinner");
	stretch_burn_ms("spin", gettid() == getpid() ? 200 : 400);
	return nothing;
}

SEPARATE static void *task(void *nothing)
{
	prctl(PR_SET_NAME, "task");
	burn_us(400);
	task_ns += thread_cpu_ns();
	return nothing;
}

SEPARATE static int64_t dispatch(void)
{
	return burn_us(300);
}

static void run_threads(void)
{
	int64_t dispatch_ns = 0;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	for (int i = 0; i < 1000; i++) {
		dispatch_ns += dispatch();
		pthread_join(start_thread(task), NULL);
	}
	print_sum("dispatch", dispatch_ns);
	print_sum("task", task_ns);
}

static void run_commands(void)
{
	char *const arguments[] = { "true", NULL };
	pid_t child;

	spin(NULL);
	for (int i = 0; i < 500; i++)
		if (posix_spawnp(&child, "true", NULL, NULL, arguments, environ) || wait(NULL) < 0)
			exit(1);
}

SEPARATE static void *read_random(void *nothing)
{
	static char bytes[1 << 18];

	prctl(PR_SET_NAME, "reader");
	struct stretch stretch = stretch_begin();

	/* The C library's getrandom() can do without the kernel. */
	while (thread_cpu_ns() < 400000000 && syscall(SYS_getrandom, bytes, sizeof(bytes), 0) > 0)
		continue;
	stretch_end(stretch, "reader");
	return nothing;
}

static void run_kernel(void)
{
	pthread_t reader = start_thread(read_random);

	pthread_join(start_thread(spin), NULL);
	pthread_join(reader, NULL);
}

static void run_sleeps(void)
{
	prctl(PR_SET_TIMERSLACK, 1);
	for (int i = 0; i < 20000; i++)
		usleep(20);
}

static void *work_and_stay(void *nothing)
{
	burn_us(300);
	pthread_barrier_wait(&all_done);
	pause();
	return nothing;
}

static void run_pool(void)
{
	pthread_barrier_init(&all_done, NULL, POOL_THREADS + 1);
	for (int i = 0; i < POOL_THREADS; i++)
		start_thread(work_and_stay);
	pthread_barrier_wait(&all_done);
}

static void await_signal(void)
{
	sigset_t signals;
	int signal;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	puts("ready");
	fflush(stdout);
	sigwait(&signals, &signal);
}

int main(int count, char **arguments)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = { { "threads", run_threads },
		     { "commands", run_commands },
		     { "kernel", run_kernel },
		     { "sleeps", run_sleeps },
		     { "pool", run_pool } };

	if (count > 2) {
		await_signal();
		truth_print("user", "process", -thread_cpu_ns());
	}
	for (size_t i = 0; count > 1 && i < sizeof(ways) / sizeof(*ways); i++)
		if (!strcmp(arguments[1], ways[i].name))
			ways[i].run();
	truth_print_usage();
	/* Its clock is gone once it has ended, unless pitop is its parent. */
	if (count > 2) {
		puts("done");
		fflush(stdout);
		pause();
	}
	return 0;
}
