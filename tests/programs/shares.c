/*
 * Three threads that use 3 s of CPU time between them:
 *
 *   shares (main)  20 %  recurse(), eight calls deep, 75 ms at each depth
 *   callers        40 %  leaf(): 30 % from big_caller(), 10 % from small_caller()
 *   library        40 %  use_library() 15 %, and under it library_work() of libshared.so 25 %
 *
 * Its stretches are recurse1 (the outermost) to recurse8, big_leaf, small_leaf, use_library and
 * library_work.
 */
#include <pthread.h>

#include "truth.h"

void library_work(int milliseconds);

SEPARATE static void leaf(const char *name, int milliseconds)
{
	stretch_burn_ms(name, milliseconds);
}

SEPARATE static void big_caller(void)
{
	leaf("big_leaf", 900);
}

SEPARATE static void small_caller(void)
{
	leaf("small_leaf", 300);
}

SEPARATE static void *run_callers(void *name)
{
	pthread_setname_np(pthread_self(), name);
	big_caller();
	small_caller();
	return NULL;
}

SEPARATE static void *use_library(void *name)
{
	pthread_setname_np(pthread_self(), name);
	stretch_burn_ms("use_library", 450);
	library_work(750);
	return NULL;
}

SEPARATE static void recurse(int depth)
{
	char name[] = "recurse0";

	name[7] = (char)('9' - depth);
	stretch_burn_ms(name, 75);
	if (depth > 1)
		recurse(depth - 1);
	__asm__ volatile("");
}

int main(void)
{
	pthread_t callers, library;

	if (pthread_create(&callers, NULL, run_callers, "callers") ||
	    pthread_create(&library, NULL, use_library, "library"))
		return 1;
	recurse(8);
	if (pthread_join(callers, NULL) || pthread_join(library, NULL))
		return 1;
	truth_print_usage();
	return 0;
}
