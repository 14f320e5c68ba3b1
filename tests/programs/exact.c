/*
 * Does things that can be counted exactly, at nice 7: 20,000 getppid calls in make_calls(), and a
 * first touch of each page of 100 MiB in touch_memory().
 *
 * With the argument "wait" it first prints "ready" and waits for SIGUSR1. Then a thread makes the
 * calls and a child touches the memory, each of which ends before the program does.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define CALLS 20000
#define MEMORY (100 << 20)
#define PAGE 4096
#define NICE 7

static SEPARATE void make_calls(void)
{
	for (int i = 0; i < CALLS; i++)
		getppid();
}

static SEPARATE void touch_memory(void)
{
	volatile char *memory =
		mmap(NULL, MEMORY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		exit(1);
	/* It fails only in a kernel that has no huge pages anyway. */
	madvise((void *)memory, MEMORY, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < MEMORY; at += PAGE)
		memory[at] = 1;
}

static void *run_caller(void *unused)
{
	pthread_setname_np(pthread_self(), "caller");
	make_calls();
	return unused;
}

static void work_when_told(void)
{
	sigset_t signals;
	pthread_t thread;
	int signal;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	printf("ready %d\n", getpid());
	fflush(stdout);
	sigwait(&signals, &signal);
	if (pthread_create(&thread, NULL, run_caller, NULL))
		exit(1);
	pthread_join(thread, NULL);
	if (!fork()) {
		touch_memory();
		_exit(0);
	}
	wait(NULL);
}

int main(int count, char **arguments)
{
	setpriority(PRIO_PROCESS, 0, NICE);
	if (count > 1 && !strcmp(arguments[1], "wait")) {
		work_when_told();
		return 0;
	}
	make_calls();
	touch_memory();
	return 0;
}
