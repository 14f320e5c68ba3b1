/*
 * Prints "ready", and forks a child every millisecond until a file named "go" appears or there are
 * 300. After that file, each child touches one new page in wake_up(). Prints their number.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define MOST_CHILDREN 300

SEPARATE static void wake_up(volatile char *page)
{
	*page = 1;
}

int main(void)
{
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int gate[2], children = 0;

	if (pipe(gate))
		return 1;
	puts("ready");
	fflush(stdout);
	for (; access("go", F_OK); usleep(1000)) {
		pid_t child = children < MOST_CHILDREN ? fork() : -1;

		children += child > 0;
		if (child)
			continue;
		close(gate[1]);
		if (!read(gate[0], &(char){ 0 }, 1))
			wake_up(page);
		_exit(0);
	}
	close(gate[1]);
	while (wait(NULL) > 0)
		continue;
	printf("%d\n", children);
	return 0;
}
