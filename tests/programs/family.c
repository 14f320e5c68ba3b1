/*
 * Starts a thread and a child, prints "ready", and waits for a file named "go". Then five members
 * of the family use 300 ms each: that thread and that child, a new thread, a new child, and a new
 * child that runs this program again. Each thread names itself after it has started.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "truth.h"

#define SHARE_MS 300

static void wait_for_go(void)
{
	while (access("go", F_OK))
		usleep(20000);
}

SEPARATE static void *work_in_thread(void *name)
{
	wait_for_go();
	struct stretch stretch = stretch_begin();

	burn_ms(SHARE_MS / 2);
	pthread_setname_np(pthread_self(), name);
	burn_ms(SHARE_MS / 2);
	stretch_end(stretch, name);
	return NULL;
}

SEPARATE static void work_in_child(char *name)
{
	if (fork())
		return;
	work_in_thread(name);
	_exit(0);
}

SEPARATE static void work_after_exec(void)
{
	stretch_burn_ms("exe", SHARE_MS);
}

int main(int argc, char **argv)
{
	pthread_t early, late;

	if (argc > 1) {
		work_after_exec();
		return 0;
	}
	work_in_child("early-child");
	pthread_create(&early, NULL, work_in_thread, "early-thread");
	puts("ready");
	fflush(stdout);
	wait_for_go();
	work_in_child("late-child");
	if (!fork()) {
		execl("/proc/self/exe", argv[0], "again", NULL);
		_exit(1);
	}
	pthread_create(&late, NULL, work_in_thread, "late-thread");
	pthread_join(early, NULL);
	pthread_join(late, NULL);
	while (wait(NULL) > 0)
		continue;
	return 0;
}
