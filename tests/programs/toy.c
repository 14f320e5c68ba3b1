/*
 * A toy interpreter, whose frames tests/toy/capture.h reads. Its functions `tick` and `tock` take
 * turns many times a millisecond, and each calls only the native function of its own name. So a
 * capture of any other instant shows.
 *
 * Each argument is a step: see main().
 */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "truth.h"

#define SPIN_TURNS 50000
#define DEEP_FRAMES 3000 /* of 16 bytes each in a capture */

struct frame {
	struct frame *caller;
	const char *name;
	size_t name_length;
};

struct thread {
	struct thread *next;
	long tid;
	struct frame *volatile *head;
};

extern struct thread *toy_threads;
struct thread *toy_threads;
static __thread struct frame *volatile head;

/* The name is copied: a forked child has none of the file's pages until it touches them. */
#define CALL(name, work)                                               \
	do {                                                           \
		char text[] = name;                                    \
		struct frame frame = { head, text, sizeof(name) - 1 }; \
                                                                       \
		__asm__ volatile("" : : "r"(&frame) : "memory");       \
		head = &frame;                                         \
		work;                                                  \
		head = frame.caller;                                   \
	} while (0)

static void enrol(struct thread *thread)
{
	*thread = (struct thread){ toy_threads, gettid(), &head };
	__atomic_store_n(&toy_threads, thread, __ATOMIC_RELEASE);
}

static void *fresh_pages(long count)
{
	char *pages = mmap(NULL, count * getpagesize(), PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(pages, count * getpagesize(), MADV_NOHUGEPAGE);
	return pages;
}

enum work {
	SPIN,
	CALLS,
	FAULTS
};

INLINED void perform(enum work work, long amount)
{
	volatile char *pages = work == FAULTS ? fresh_pages(amount) : NULL;

	for (long i = 0; i < amount; i++) {
		if (work == CALLS)
			syscall(SYS_getppid);
		else if (work == FAULTS)
			pages[i * getpagesize()] = 1;
		else
			for (int turns = SPIN_TURNS; turns; turns--)
				__asm__ volatile("");
	}
	if (pages)
		munmap((void *)pages, amount * getpagesize());
}

SEPARATE static void native_tick(enum work work)
{
	perform(work, 3);
}

SEPARATE static void native_tock(enum work work)
{
	perform(work, 1);
}

static void take_turns(enum work work, long rounds)
{
	while (rounds--) {
		CALL("tick", native_tick(work));
		CALL("tock", native_tock(work));
	}
}

static void spin_ms(long milliseconds)
{
	for (int64_t end = thread_cpu_ns() + milliseconds * 1000000; thread_cpu_ns() < end;)
		take_turns(SPIN, 10);
}

static void *run_thread(void *milliseconds)
{
	static struct thread self;

	enrol(&self);
	CALL("second", spin_ms((long)milliseconds));
	return NULL;
}

static void spin_in_two_threads(long milliseconds)
{
	pthread_t other;

	pthread_create(&other, NULL, run_thread, (void *)milliseconds);
	spin_ms(milliseconds);
	pthread_join(other, NULL);
}

SEPARATE static void native_nap(long milliseconds)
{
	usleep(milliseconds * 1000);
}

SEPARATE static void native_await(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	puts("ready");
	fflush(stdout);
	sigwait(&signals, &(int){ 0 });
}

/* They have ended long before pitop hears of their forks. */
static void fork_children(struct thread *self, long count)
{
	while (count--) {
		if (!fork()) {
			self->tid = gettid();
			CALL("child", spin_ms(2));
			_exit(0);
		}
		wait(NULL);
	}
}

static void descend(long depth, long milliseconds)
{
	static struct frame frames[DEEP_FRAMES];
	struct frame *before = head;

	for (long i = 0; i < depth; i++)
		frames[i] = (struct frame){ i ? &frames[i - 1] : before, "deep", 4 };
	__asm__ volatile("" : : "r"(frames) : "memory");
	head = &frames[depth - 1];
	spin_ms(milliseconds);
	head = before;
}

static void obey(struct thread *self, char **step)
{
	long amount = strchr(*step, '=') ? strtol(strchr(*step, '=') + 1, NULL, 10) : 0;

	if (!strncmp(*step, "spin=", 5))
		spin_ms(amount);
	else if (!strncmp(*step, "threads=", 8))
		spin_in_two_threads(amount);
	else if (!strncmp(*step, "calls=", 6))
		CALL("calls", take_turns(CALLS, amount));
	else if (!strncmp(*step, "faults=", 7))
		CALL("faults", take_turns(FAULTS, amount));
	else if (!strncmp(*step, "nap=", 4))
		CALL("nap", native_nap(amount));
	else if (!strncmp(*step, "forks=", 6))
		fork_children(self, amount);
	else if (!strncmp(*step, "deep=", 5))
		descend(DEEP_FRAMES, amount);
	else if (!strncmp(*step, "thirty=", 7))
		descend(28, amount);
	else if (!strcmp(*step, "await"))
		CALL("await", native_await());
	else if (!strcmp(*step, "forever"))
		spin_ms(puts("ready") + fflush(stdout) + 600000);
	else if (!strcmp(*step, "closed"))
		syscall(SYS_prctl, 4 /* PR_SET_DUMPABLE */, 0, 0, 0, 0);
	else if (!strcmp(*step, "exec"))
		execvp(step[1], step + 1);
}

int main(int count, char **steps)
{
	static struct thread self;

	enrol(&self);
	for (int i = 1; i < count; i++)
		CALL("first", obey(&self, steps + i));
	truth_print_usage();
	return 0;
}
