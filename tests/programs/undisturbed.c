/*
 * Makes the system calls that a stop can cut short, and exits 1 if one behaves otherwise than it
 * does untraced. Usage: undisturbed NAME
 */
#include <errno.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "pest.h"

#define TIMEOUT_MS 120
#define RACES 1000
#define STALE_FILES 900

enum wait {
	WAIT_EPOLL,
	WAIT_SIGNAL,
	WAIT_SOCKET,
	WAIT_SEMAPHORE,
	WAIT_COUNT
};

/* Nothing ever comes. Returns 0 if the call timed out, or else the errno. */
static int wait_in(enum wait wait, int milliseconds)
{
	struct timespec time = { milliseconds / 1000, milliseconds % 1000 * 1000000L };
	struct timeval socket_time = { time.tv_sec, time.tv_nsec / 1000 };
	struct epoll_event event;
	int fds[2] = { -1, -1 }, result, semaphore = -1;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR2);
	if (wait == WAIT_EPOLL) {
		result = epoll_wait(fds[0] = epoll_create1(0), &event, 1, milliseconds);
	} else if (wait == WAIT_SIGNAL) {
		result = sigtimedwait(&signals, NULL, &time);
	} else if (wait == WAIT_SOCKET) {
		check(!socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
		setsockopt(fds[0], SOL_SOCKET, SO_RCVTIMEO, &socket_time, sizeof(socket_time));
		result = (int)recv(fds[0], &event, 1, 0);
	} else {
		check((semaphore = semget(IPC_PRIVATE, 1, 0600)) >= 0);
		result = semtimedop(semaphore, &(struct sembuf){ 0, -1 }, 1, &time);
	}
	int code = result < 0 ? errno : 0;

	check(result == (wait == WAIT_EPOLL && !code ? 0 : -1));
	close(fds[0]);
	close(fds[1]);
	semctl(semaphore, 0, IPC_RMID);
	return code == EAGAIN ? 0 : code;
}

/* Were a timeout to start again at each signal, it would never end. */
static void timeouts(void)
{
	start_pest(5000);
	for (enum wait wait = 0; wait < WAIT_COUNT; wait++) {
		int64_t start = now_ms();

		check(!wait_in(wait, TIMEOUT_MS));
		printf("%lld\n", (long long)(now_ms() - start));
		check(now_ms() - start >= TIMEOUT_MS - 1);
	}
}

/*
 * epoll_wait first goes through all the files that were ready a moment ago, which gives the stops
 * of samples time to land in it: about one in a hundred rounds, where the tracer has its own CPU.
 */
static void races(void)
{
	int counter = eventfd(0, 0), epoll = epoll_create1(0);
	struct epoll_event event = { EPOLLIN };
	eventfd_t value;

	for (int i = 0; i < STALE_FILES; i++)
		check(!epoll_ctl(epoll, EPOLL_CTL_ADD, dup(counter), &event));
	for (int round = 0; round < RACES; round++) {
		check(!eventfd_write(counter, 1) && !eventfd_read(counter, &value));
		check(!epoll_wait(epoll, &event, 1, 1));
	}
}

static void do_nothing(int signal)
{
	(void)signal;
}

static void handlers(void)
{
	struct itimerval often = { { 0, 40000 }, { 0, 40000 } };

	start_pest(5000);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
	for (enum wait wait = 0; wait < WAIT_COUNT; wait++) {
		setitimer(ITIMER_REAL, &often, NULL);
		check(wait_in(wait, 1000000) == EINTR);
		/* The next call from the same place owes nothing to that handler. */
		setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
		check(!wait_in(wait, 20));
	}
}

static void *sleep_on_pipe(void *fds)
{
	struct rusage before, after;
	char byte;

	getrusage(RUSAGE_THREAD, &before);
	check(read(((int *)fds)[0], &byte, 1) == 1);
	getrusage(RUSAGE_THREAD, &after);
	/* One is its sleep; a sample can have met it on the way in, and on the way out. */
	check(after.ru_nvcsw - before.ru_nvcsw <= 4);
	return NULL;
}

static void sleeper(void)
{
	pthread_t thread;
	int fds[2];

	check(!pipe(fds) && !pthread_create(&thread, NULL, sleep_on_pipe, fds));
	burn_ms(200);
	check(write(fds[1], "", 1) == 1 && !pthread_join(thread, NULL));
}

/* Prints "ready", waits for SIGUSR2, and says how often it was woken meanwhile. */
static void idle(void)
{
	struct rusage before, after;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR2);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	puts("ready");
	fflush(stdout);
	getrusage(RUSAGE_THREAD, &before);
	check(sigwaitinfo(&signals, NULL) == SIGUSR2);
	getrusage(RUSAGE_THREAD, &after);
	printf("woken %ld\n", after.ru_nvcsw - before.ru_nvcsw);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = { { "timeouts", timeouts }, { "races", races },
						  { "handlers", handlers }, { "sleeper", sleeper },
						  { "idle", idle },	    { 0 } };

	(void)argc;
	return run_case(cases, argv[1]);
}
