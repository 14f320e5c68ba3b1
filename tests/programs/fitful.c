/*
 * Programs that are awkward for a sampler that stops threads. Usage: fitful NAME
 *
 *   bursts      1 s of CPU time between short sleeps: 25 % in just_woken(), 75 % in later()
 *   exec        200 ms in a second thread, which then runs this program again for 200 ms more
 *   long_calls  takes turns between long system calls in in_kernel() and a loop in in_user()
 *   idlers      works in among_idlers() while thousands of threads sleep
 *   crowd       hundreds of threads that work at once
 *   cued        writes "pid", and runs unseen() and then seen(), each when the FIFO "cue" is opened
 *   deep        works under a huge frame of untouched pages, in two threads
 *   ticker      prints "ready", then forks and reaps a child and adds a byte to "ticks", for ever
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "truth.h"

#define IDLERS 2000
#define CROWD 300
#define SMALL_STACK (256 << 10)
#define DEEP_FRAME (600 << 10)

SEPARATE static void just_woken(void)
{
	struct stretch stretch = stretch_begin();

	burn_ms(1);
	stretch_end(stretch, "just_woken");
}

SEPARATE static void later(void)
{
	struct stretch stretch = stretch_begin();

	burn_ms(3);
	stretch_end(stretch, "later");
}

SEPARATE static void *before_exec(void *program)
{
	stretch_burn_ms("before_exec", 200);
	execl("/proc/self/exe", program, "after", NULL);
	return NULL;
}

SEPARATE static void after_exec(void)
{
	stretch_burn_ms("after_exec", 200);
}

SEPARATE static void in_kernel(void)
{
	static char bytes[8 << 20];
	struct stretch stretch = stretch_begin();

	/* The C library's getrandom() can do without the kernel. */
	if (syscall(SYS_getrandom, bytes, sizeof(bytes), 0) != sizeof(bytes))
		exit(1);
	stretch_end(stretch, "in_kernel");
}

SEPARATE static void in_user(void)
{
	stretch_burn_ms("in_user", 20);
}

static void start_threads(pthread_t *threads, int count, void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, SMALL_STACK);
	for (int i = 0; i < count; i++)
		if (pthread_create(&threads[i], &attributes, run, argument))
			exit(1);
}

static void *idle(void *nothing)
{
	pause();
	return nothing;
}

SEPARATE static void among_idlers(void)
{
	stretch_burn_ms("among_idlers", 1000);
}

static void *work_in_crowd(void *start)
{
	pthread_barrier_wait(start);
	stretch_burn_ms("crowd", 4);
	return NULL;
}

static void crowd(void)
{
	pthread_t threads[CROWD];
	pthread_barrier_t start;

	pthread_barrier_init(&start, NULL, CROWD);
	start_threads(threads, CROWD, work_in_crowd, &start);
	for (int i = 0; i < CROWD; i++)
		pthread_join(threads[i], NULL);
	truth_print_usage();
}

static void await_cue(int number)
{
	printf("waiting %d\n", number);
	fflush(stdout);
	close(open("cue", O_RDONLY));
}

SEPARATE static void unseen(void)
{
	stretch_burn_ms("unseen", 600);
}

SEPARATE static void seen(void)
{
	stretch_burn_ms("seen", 300);
}

static void cued(void)
{
	dprintf(creat("pid", 0600), "%d\n", getpid());
	await_cue(1);
	unseen();
	await_cue(2);
	seen();
}

SEPARATE static void deep_frame(const char *name)
{
	char frame[DEEP_FRAME];

	__asm__ volatile("" : : "r"(frame) : "memory");
	stretch_burn_ms(name, 300);
}

SEPARATE static void deep_in_main(void)
{
	deep_frame("deep_in_main");
}

SEPARATE static void *deep_in_thread(void *nothing)
{
	deep_frame("deep_in_thread");
	return nothing;
}

static void tick(void)
{
	int ticks = open("ticks", O_WRONLY | O_CREAT, 0666);

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	puts("ready");
	fflush(stdout);
	do {
		if (!fork())
			_exit(0);
		burn_ms(2);
	} while (wait(NULL) > 0 && !usleep(10000) && write(ticks, "", 1) == 1);
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";
	pthread_t thread, idlers[IDLERS];

	for (int i = 0; !strcmp(name, "bursts") && i < 250; i++) {
		usleep(1000);
		just_woken();
		later();
	}
	if (!strcmp(name, "exec") && !pthread_create(&thread, NULL, before_exec, argv[0]))
		return !pthread_join(thread, NULL);
	if (!strcmp(name, "after"))
		after_exec();
	while (!strcmp(name, "long_calls") && thread_cpu_ns() < 1200000000) {
		in_kernel();
		in_user();
	}
	if (!strcmp(name, "idlers")) {
		start_threads(idlers, IDLERS, idle, NULL);
		among_idlers();
	}
	if (!strcmp(name, "crowd"))
		crowd();
	if (!strcmp(name, "cued"))
		cued();
	if (!strcmp(name, "deep") && !pthread_create(&thread, NULL, deep_in_thread, NULL)) {
		deep_in_main();
		pthread_join(thread, NULL);
	}
	if (!strcmp(name, "ticker"))
		tick();
	return 0;
}
