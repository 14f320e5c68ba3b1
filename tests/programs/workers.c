/*
 * Takes its arguments in turn. For MS it forks a worker, which calls itself "workers: MS" and
 * spends that much CPU time, and waits for it. For +MS it spends the time itself. For the path of a
 * cgroup.procs file it moves to that cgroup.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

SEPARATE static void work(int milliseconds)
{
	burn_ms(milliseconds);
}

/* As PostgreSQL and nginx do: over the arguments, which lie end to end. */
static void set_title(int argc, char **argv, int milliseconds)
{
	size_t room = strchr(argv[argc - 1], '\0') + 1 - argv[0];

	memset(argv[0], 0, room);
	snprintf(argv[0], room, "workers: %d", milliseconds);
}

static int join_cgroup(const char *procs)
{
	FILE *file = fopen(procs, "w");

	return !file || fputs("0", file) < 0 || fclose(file);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		int milliseconds = (int)strtol(argv[i], NULL, 10);

		if (argv[i][0] == '/') {
			if (join_cgroup(argv[i]))
				return 1;
		} else if (argv[i][0] == '+') {
			work(milliseconds);
		} else if (!fork()) {
			set_title(argc, argv, milliseconds);
			work(milliseconds);
			return 0;
		} else if (wait(NULL) < 0) {
			return 1;
		}
	}
	return 0;
}
