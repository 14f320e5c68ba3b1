/*
 * Runs the twin libraries. Besides the steps of steps.h, where `work` is the library's:
 *
 *   load PATH     closes the library before, opens this one, and prints its function's address
 *   memload PATH  the same, from a copy in a memfd
 *   churn         prints "ready", and takes libalpha.so and libomega.so in turns until 50 turns
 *                 after a file named "go" appears. Each is called from a function named after it.
 */
#include <dlfcn.h>

#include "steps.h"

static void *library;
static void (*work)(int);

static void load(const char *path)
{
	if (library)
		dlclose(library);
	library = dlopen(path, RTLD_NOW);
	steps_check(library != NULL, path);
	work = (void (*)(int))dlsym(library, "twin_entry");
}

SEPARATE static void calls_alpha(void)
{
	load("./libalpha.so");
	work(1);
}

SEPARATE static void calls_omega(void)
{
	load("./libomega.so");
	work(1);
}

static void churn(void)
{
	puts("ready");
	fflush(stdout);
	for (int left = 50; left; left -= !access("go", F_OK)) {
		calls_alpha();
		calls_omega();
	}
}

int main(UNUSED_ARGUMENT int argc, char **argv)
{
	char path[64];

	steps_begin();
	for (argv++; *argv;) {
		if (!strcmp(*argv, "churn")) {
			churn();
			argv++;
		} else if (!strcmp(*argv, "load")) {
			load(argv[1]);
			printf("at %p\n", (void *)work);
			argv += 2;
		} else if (!strcmp(*argv, "memload")) {
			snprintf(path, sizeof(path), "/proc/self/fd/%d",
				 steps_copy_to_memory(argv[1]));
			load(path);
			argv += 2;
		} else {
			argv = steps_take(argv, work);
		}
	}
	return 0;
}
