/*
 * Runs a command, and writes its wall seconds, CPU seconds and peak resident kB to a file.
 * Usage: measure [--apart] FILE COMMAND...
 *
 * With --apart the command's use is kept out of its ancestors' figures. A profiler that runs
 * `measure --apart` is therefore measured without the program that it profiles.
 */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static int measure(const char *path, char **command)
{
	uint64_t start = clock_now();
	int pid = fork(), status;
	struct rusage usage;

	if (!pid) {
		execvp(command[0], command);
		perror(command[0]);
		_exit(127);
	}
	if (pid < 0 || wait4(pid, &status, 0, &usage) < 0 || status)
		return 1;
	double wall = clock_seconds(clock_now() - start);
	FILE *out = fopen(path, "w");

	if (!out)
		return 1;
	fprintf(out, "%f %f %ld\n", wall, seconds(usage.ru_utime) + seconds(usage.ru_stime),
		usage.ru_maxrss);
	return fclose(out) != 0;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	if (strcmp(argv[1], "--apart") != 0)
		return measure(argv[1], argv + 2);
	/* The kernel adds a child's use to its parent's only if the parent cares to hear of it. */
	signal(SIGCHLD, SIG_IGN);
	if (fork()) {
		wait(NULL);
		return 0;
	}
	signal(SIGCHLD, SIG_DFL);
	return measure(argv[2], argv + 3);
}
