/*
 * Runs a program on a terminal of 120x40, and prints: the seconds until it first shows a text, the
 * CPU seconds that it used, and the median and the longest time from a key to the end of its
 * redraw. Usage: screen TEXT SECONDS KEYS COMMAND...
 *
 * After the text, it lets SECONDS go by and then types each of KEYS, once the screen is still.
 */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sort.h"

#define PATIENCE_MS 120000
#define STILL_MS 300

struct screen {
	int fd;
	char bytes[65536];
	size_t size; /* the end of what came before stays, since a text may come in two pieces */
};

static bool read_more(struct screen *screen, int timeout_ms)
{
	size_t kept = MIN(screen->size, 256);

	if (poll(&(struct pollfd){ screen->fd, POLLIN }, 1, timeout_ms) <= 0)
		return false;
	memmove(screen->bytes, screen->bytes + screen->size - kept, kept);
	ssize_t got = read(screen->fd, screen->bytes + kept, sizeof(screen->bytes) - kept);

	screen->size = kept + MAX(got, 0);
	return got > 0;
}

/* A redraw is one burst of output. What follows it is the timeline filling in. */
static uint64_t time_key(struct screen *screen, char key)
{
	while (read_more(screen, STILL_MS))
		continue;
	uint64_t start = clock_now(), end = start;

	if (write(screen->fd, &key, 1) != 1)
		exit(1);
	for (int timeout = PATIENCE_MS / 20; read_more(screen, timeout); timeout = 1)
		end = clock_now();
	return end - start;
}

int main(int argc, char **argv)
{
	static struct screen screen;
	AUTO_VECTOR VECTOR(uint64_t) times = { 0 };
	uint64_t start = clock_now();
	struct rusage usage;

	if (argc < 5)
		return 2;
	int pid = forkpty(&screen.fd, NULL, NULL, &(struct winsize){ 40, 120 });

	if (!pid) {
		setenv("TERM", "xterm-256color", 1);
		execvp(argv[4], argv + 4);
		_exit(127);
	}
	while (pid > 0 && !memmem(screen.bytes, screen.size, argv[1], strlen(argv[1]))) {
		if (read_more(&screen, PATIENCE_MS))
			continue;
		fprintf(stderr, "screen: %s never showed %s\n", argv[4], argv[1]);
		kill(pid, SIGKILL);
		return 1;
	}
	uint64_t shown = clock_now(), until = shown + strtoul(argv[2], NULL, 10) * NS_PER_SECOND;

	while (clock_now() < until)
		read_more(&screen, clock_timeout_ms(until));
	for (const char *key = argv[3]; *key; key++)
		vector_push(&times, time_key(&screen, *key));
	vector_extend(&times, 1, 0);
	vector_sort_by_leading_key(&times);
	if (pid < 0 || write(screen.fd, "q", 1) != 1)
		return 1;
	while (read_more(&screen, PATIENCE_MS))
		continue;
	wait4(pid, NULL, 0, &usage);
	printf("%f %f %f %f\n", clock_seconds(shown - start),
	       (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
		       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6,
	       clock_seconds(times.items[times.count / 2]), clock_seconds(*vector_last(&times)));
	return 0;
}
