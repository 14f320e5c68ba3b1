/* Runs itself again that many times, each time while six threads are busy on deep stacks. */
#include <pthread.h>

#include "truth.h"

#define THREADS 6

SEPARATE static void under_wide_frame(int milliseconds)
{
	volatile char room[256 << 10];

	for (size_t i = 0; i < sizeof(room); i += 1024)
		room[i] = 0;
	burn_ms(milliseconds);
	room[sizeof(room) - 1] = room[0];
}

static void *keep_busy(void *nothing)
{
	under_wide_frame(600000);
	return nothing;
}

int main(int count, char **words)
{
	long lives = count > 1 ? strtol(words[1], NULL, 10) : 0;
	char rest[24];
	pthread_t thread;

	if (!lives)
		return 0;
	for (int i = 0; i < THREADS; i++)
		pthread_create(&thread, NULL, keep_busy, NULL);
	under_wide_frame(80);
	snprintf(rest, sizeof(rest), "%ld", lives - 1);
	return execl(words[0], words[0], rest, NULL);
}
