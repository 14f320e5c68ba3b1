/*
 * Programs that are awkward for a sampler that stops threads. Usage: fitful NAME
 *
 *   bursts  1 s of CPU time between short sleeps: 25 % in just_woken(), 75 % in later()
 *   exec    200 ms in a second thread, which then runs this program again for 200 ms more
 *   ticker  prints "ready", then forks and reaps a child and adds a byte to "ticks", for ever
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

SEPARATE static void just_woken(void)
{
	burn_ms(1);
}

SEPARATE static void later(void)
{
	burn_ms(3);
}

SEPARATE static void *before_exec(void *program)
{
	burn_ms(200);
	execl("/proc/self/exe", program, "after", NULL);
	return NULL;
}

SEPARATE static void after_exec(void)
{
	burn_ms(200);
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
	pthread_t thread;

	for (int i = 0; !strcmp(name, "bursts") && i < 250; i++) {
		usleep(1000);
		just_woken();
		later();
	}
	if (!strcmp(name, "exec") && !pthread_create(&thread, NULL, before_exec, argv[0]))
		return !pthread_join(thread, NULL);
	if (!strcmp(name, "after"))
		after_exec();
	if (!strcmp(name, "ticker"))
		tick();
	return 0;
}
