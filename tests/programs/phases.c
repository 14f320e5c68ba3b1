/*
 * Runs first_phase() for 0.8 s of CPU time, sleeps, and runs second_phase() for 0.4 s. It prints
 * the time of day in the middle of the sleep. Usage: phases [SECONDS_ASLEEP]
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "truth.h"

SEPARATE static void first_phase(void)
{
	stretch_burn_ms("first_phase", 800);
}

SEPARATE static void second_phase(void)
{
	stretch_burn_ms("second_phase", 400);
}

int main(int argc, char **argv)
{
	useconds_t half_sleep = argc > 1 ? (useconds_t)(strtod(argv[1], NULL) * 500000) : 200000;
	struct timespec now;
	char text[16];

	first_phase();
	usleep(half_sleep);
	clock_gettime(CLOCK_REALTIME, &now);
	strftime(text, sizeof(text), "%H:%M:%S", localtime(&now.tv_sec));
	printf("%s.%03ld\n", text, now.tv_nsec / 1000000);
	usleep(half_sleep);
	second_phase();
	truth_print_usage();
	return 0;
}
