/*
 * allocating FUNCTION... runs those of the functions below, each of which takes a known amount of
 * memory. It then prints a row of CSV for each. The word `await` prints "ready" to standard error,
 * and waits for SIGUSR1.
 */
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define KB 1024UL
#define MB (1024 * KB)
#define KEPT __attribute__((noinline, used)) static
#define HANDED_BLOCKS 40000
#define THREADS 4

static _Atomic size_t allocated, live, allocations;
static void *volatile sink;
static void *handed[HANDED_BLOCKS];

static inline void *keep(void *block, size_t size)
{
	allocated += size;
	live += size;
	allocations++;
	return sink = block;
}

static inline void give_back(void *block, size_t size)
{
	live -= size;
	free(block);
}

KEPT void churn(void)
{
	for (size_t i = 0, size; i < 2000000; i++) {
		size = 16 + i * 7919 % 2000;
		give_back(keep(malloc(size), size), size);
	}
}

/* Of sizes that churn() has just had, and far fewer. */
KEPT void leak(void)
{
	for (size_t i = 0; i < 20000; i++)
		keep(malloc(1000), 1000);
}

KEPT void grow(void)
{
	void *block = NULL;

	for (size_t size = 4 * KB; size <= 8 * MB; size += 4 * KB) {
		live -= size - 4 * KB;
		block = keep(realloc(block, size), size);
	}
}

KEPT void *free_handed(void *unused)
{
	for (size_t i = 0; i < HANDED_BLOCKS; i++)
		give_back(handed[i], 700);
	return unused;
}

/* The C library keeps some memory for a thread, which is thus not the caller's own. */
KEPT void run_thread(void *(*function)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, function, NULL);
	pthread_join(thread, NULL);
}

KEPT void hand_over(void)
{
	for (size_t i = 0; i < HANDED_BLOCKS; i++)
		handed[i] = keep(calloc(7, 100), 700);
	run_thread(free_handed);
}

/* All from one call, and only the huge one is kept. */
KEPT void huge_among_small(void)
{
	for (size_t i = 0; i < 1000000; i++) {
		volatile size_t size = i == 900000 ? 50 * MB : 48;
		void *block = keep(malloc(size), size);

		if (size < MB)
			give_back(block, size);
	}
}

/*
 * After a busy loop, calls that take turns share the thread's countdown, so chance divides the
 * bytes among them. At this count, the live bytes have a standard deviation of 0.5 %.
 */
KEPT void aligned(void)
{
	for (size_t i = 0; i < 20000; i++) {
		void *block = NULL;

		keep(posix_memalign(&block, 64, 3000) ? NULL : block, 3000);
		keep(aligned_alloc(64, 3200), 3200);
		give_back(keep(memalign(128, 3000), 3000), 3000);
		give_back(keep(valloc(4096), 4096), 4096);
	}
}

#define MAP(size, protection) mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)

/* Leaves two ends of one mapping, and another that has moved. A reservation is no allocation. */
KEPT void map(void)
{
	char *holed = keep(MAP(40 * MB, PROT_READ | PROT_WRITE), 40 * MB);
	char *moved = keep(MAP(8 * MB, PROT_READ | PROT_WRITE), 8 * MB);

	munmap(holed + 10 * MB, 20 * MB);
	keep(mremap(moved, 8 * MB, 32 * MB, MREMAP_MAYMOVE), 32 * MB);
	munmap(keep(MAP(16 * MB, PROT_READ | PROT_WRITE), 16 * MB), 16 * MB);
	live -= (20 + 8 + 16) * MB;
	sink = MAP(1024 * MB, PROT_NONE);
}

KEPT void *in_threads_body(void *unused)
{
	for (size_t i = 0; i < 200000; i++) {
		void *block = keep(malloc(900), 900);

		if (i % 2)
			give_back(block, 900);
	}
	return unused;
}

KEPT void in_threads(void)
{
	pthread_t threads[THREADS];

	for (size_t i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, in_threads_body, NULL);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

/* Each child frees its copy of the parent's block, and keeps one of its own. */
KEPT void in_children(void)
{
	void *inherited = keep(malloc(10 * MB), 10 * MB);

	for (int i = 0; i < 3; i++) {
		if (!fork()) {
			free(inherited);
			sink = malloc(5 * MB);
			_exit(0);
		}
		keep(NULL, 5 * MB);
		wait(NULL);
	}
}

/* More frees, and faster, than there is room to report. */
KEPT void unmap_storm(void)
{
	char *gone = MAP(MB, PROT_READ | PROT_WRITE);

	for (size_t i = 0; i < 1000000; i++)
		munmap(gone, MB);
}

/* It starts more processes than it may have descriptors in flight, and then sends one. */
KEPT void send_after_children(void)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))]; /* standard input's */
	} control = { .bytes = { 0 } };
	struct msghdr message = { .msg_control = &control, .msg_controllen = sizeof(control) };
	int pair[2];

	for (long i = sysconf(_SC_OPEN_MAX) + 10; i--; wait(NULL)) {
		if (!fork()) {
			sink = malloc(MB);
			_exit(0);
		}
	}
	control.header = (struct cmsghdr){ CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	if (socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) || sendmsg(pair[0], &message, 0) < 0)
		perror("cannot send");
}

KEPT void ten_million(void)
{
	for (size_t i = 0; i < 10000000; i++)
		keep(malloc(24), 24);
}

static const struct {
	const char *name;
	void (*run)(void);
} functions[] = {
#define ROW(function)               \
	{                           \
#function, function \
	}
	ROW(churn),
	ROW(leak),
	ROW(grow),
	ROW(hand_over),
	ROW(huge_among_small),
	ROW(aligned),
	ROW(map),
	ROW(in_threads),
	ROW(in_children),
	ROW(unmap_storm),
	ROW(ten_million),
	ROW(send_after_children),
};

int main(int count, char **arguments)
{
	sigset_t wake;

	sigemptyset(&wake);
	sigaddset(&wake, SIGUSR1);
	sigprocmask(SIG_BLOCK, &wake, NULL);
	printf("function,allocated,live,allocations\n");
	for (int i = 1; i < count; i++) {
		if (!strcmp(arguments[i], "await")) {
			fputs("ready\n", stderr);
			sigwaitinfo(&wake, NULL);
		}
		for (size_t f = 0; f < sizeof(functions) / sizeof(*functions); f++) {
			if (strcmp(arguments[i], functions[f].name) != 0)
				continue;
			allocated = live = allocations = 0;
			functions[f].run();
			printf("%s,%zu,%zu,%zu\n", arguments[i], allocated, live, allocations);
		}
		fflush(stdout);
	}
	return 0;
}
