/* 1,000 threads of 0.4 ms each, one after another, and then 200 ms in one go. */
#include <pthread.h>

#include "truth.h"

SEPARATE static void *briefly(void *nothing)
{
	while (thread_cpu_ns() < 400000)
		continue;
	return nothing;
}

int main(void)
{
	pthread_t thread;

	for (int i = 0; i < 1000; i++)
		if (pthread_create(&thread, NULL, briefly, NULL) || pthread_join(thread, NULL))
			return 1;
	stretch_burn_ms("main", 200);
	truth_print_usage();
	return 0;
}
