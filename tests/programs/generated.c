/*
 * Runs generated code that is awkward for a profiler, and names it in /tmp/perf-PID.map.
 * Usage: generated CODE MEMORY. It prints its pid.
 *
 * The calls are always main, run, outer, middle, inner. CODE is:
 *
 *   framed     each keeps a frame pointer, and inner is mostly prologue and epilogue
 *   frameless  none does, as in a JVM by default, and rbp stays that of run()
 *   changing   the first, then at once the second in the same memory, as OUTER, MIDDLE and INNER
 *
 * MEMORY is private, shared, memfd (written through a second mapping) or file.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

#define MS 300
#define SLOT 64L
#define SIZE 4096

struct code {
	char outer[SLOT], middle[SLOT], inner[SLOT];
};

/* outer calls rsi, and middle calls rdx as often as rdi says. */
static const struct code framed = {
	/* push %rbp; mov %rsp,%rbp; call *%rsi; leave; ret */
	"\x55\x48\x89\xe5\xff\xd6\xc9\xc3",
	/* push %rbp; mov %rsp,%rbp; sub $48,%rsp; 1: call *%rdx; dec %rdi; jnz 1b; leave; ret */
	"\x55\x48\x89\xe5\x48\x83\xec\x30\xff\xd2\x48\xff\xcf\x75\xf9\xc9\xc3",
	/* pause; push %rbp; pause; mov %rsp,%rbp; pause; pop %rbp; pause; ret */
	"\xf3\x90\x55\xf3\x90\x48\x89\xe5\xf3\x90\x5d\xf3\x90\xc3",
};
static const struct code frameless = {
	/* sub $24,%rsp; call *%rsi; add $24,%rsp; ret */
	"\x48\x83\xec\x18\xff\xd6\x48\x83\xc4\x18\xc3",
	/* sub $56,%rsp; 1: call *%rdx; dec %rdi; jnz 1b; add $56,%rsp; ret */
	"\x48\x83\xec\x38\xff\xd2\x48\xff\xcf\x75\xf9\x48\x83\xc4\x38\xc3",
	/* pause; push %rbx; pause; push %rbx; pause; pop %rbx; pop %rbx; ret */
	"\xf3\x90\x53\xf3\x90\x53\xf3\x90\x5b\x5b\xc3",
};

struct memory {
	struct code *written, *run;
};

static struct memory map_memory(const char *kind)
{
	int fd = !strcmp(kind, "memfd") ? memfd_create("code", 0) :
		 !strcmp(kind, "file")	? open("code", O_RDWR | O_CREAT, 0600) :
					  -1;

	if (fd >= 0 && !ftruncate(fd, SIZE))
		return (struct memory){ mmap(NULL, SIZE, PROT_WRITE, MAP_SHARED, fd, 0),
					mmap(NULL, SIZE, PROT_READ | PROT_EXEC, MAP_SHARED, fd,
					     0) };
	void *both =
		mmap(NULL, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
		     (strcmp(kind, "shared") ? MAP_PRIVATE : MAP_SHARED) | MAP_ANONYMOUS, -1, 0);

	return (struct memory){ both, both };
}

/* Asking for its frame's address makes it keep a frame pointer. */
SEPARATE static void run(struct memory memory, const struct code *code, FILE *map, int capitals)
{
	static const char *const names[][3] = { { "outer", "middle", "inner" },
						{ "OUTER", "MIDDLE", "INNER" } };
	void (*outer)(long, void *, void *) = (void *)memory.run->outer;

	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
	*memory.written = *code;
	for (int i = 0; i < 3; i++)
		fprintf(map, "%lx %lx %s\n", (unsigned long)memory.run + i * SLOT, SLOT,
			names[capitals][i]);
	fflush(map);
	for (int64_t end = thread_cpu_ns() + MS * 1000000LL; thread_cpu_ns() < end;)
		outer(10000, memory.run->middle, memory.run->inner);
}

int main(int argc, char **argv)
{
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");

	if (argc != 3 || !map)
		return 2;
	struct memory memory = map_memory(argv[2]);

	if (memory.written == MAP_FAILED || memory.run == MAP_FAILED)
		return 1;
	printf("%d\n", getpid());
	run(memory, strcmp(argv[1], "frameless") ? &framed : &frameless, map, 0);
	if (!strcmp(argv[1], "changing"))
		run(memory, &frameless, map, 1);
	return fclose(map);
}
