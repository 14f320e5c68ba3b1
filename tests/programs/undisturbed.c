/*
 * Makes the system calls that a stop can cut short, and exits 1 if one behaves otherwise than it
 * does untraced. Usage: undisturbed NAME
 *
 * The "pest" sends a signal that is ignored, which the kernel drops for an untraced process and
 * which wakes and stops a traced one. That makes certain what a sample's stop does only by chance.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define TIMEOUT_MS 120
#define BULK (4 << 20)

#define check(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

static void fail(const char *what, int line)
{
	fprintf(stderr, "line %d: not %s (%m)\n", line, what);
	exit(1);
}

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static void start_pest(int period_us)
{
	pid_t victim = getpid();

	if (fork())
		return;
	while (getppid() == victim && !kill(victim, SIGWINCH))
		usleep(period_us);
	_exit(0);
}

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

/* Always about to sleep, so that the stops of samples land in the calls. */
static void races(void)
{
	int fds[2], epoll = epoll_create1(0);
	struct epoll_event event = { EPOLLIN };
	char byte = 0;

	check(!socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
	if (!fork()) {
		close(fds[0]);
		while (read(fds[1], &byte, 1) == 1 && write(fds[1], &byte, 1) == 1)
			continue;
		_exit(0);
	}
	check(!epoll_ctl(epoll, EPOLL_CTL_ADD, fds[0], &event));
	for (int64_t end = thread_cpu_ns() + 300000000; thread_cpu_ns() < end;) {
		check(write(fds[0], &byte, 1) == 1);
		check(epoll_wait(epoll, &event, 1, 1000000) == 1);
		check(read(fds[0], &byte, 1) == 1);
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

/* Takes all of it in one call if `whole`, or else slowly, so that the sender has to wait. */
static void receive(int fd, const char *expected, int rounds, int whole)
{
	char *got = malloc(BULK);

	if (whole)
		start_pest(500);
	for (int round = 0; round < rounds; round++) {
		for (ssize_t done = 0, size; done < BULK; done += size) {
			size = whole ? recv(fd, got, BULK, MSG_WAITALL) :
				       read(fd, got + done, BULK - done);
			check(whole ? size == BULK : size > 0);
			usleep(100);
		}
		check(!memcmp(got, expected, BULK));
	}
	check(!read(fd, got, 1));
	_exit(0);
}

static void send_through(const int fds[2], char *bytes, int is_socket)
{
	struct iovec pieces[] = { { bytes, 1000 },
				  { bytes + 1000, 0 },
				  { bytes + 1000, BULK / 2 },
				  { bytes + 1000 + BULK / 2, BULK / 2 - 1000 } };
	pid_t child = fork();
	int status;

	if (!child) {
		close(fds[1]);
		receive(fds[0], bytes, is_socket ? 4 : 2, is_socket);
	}
	close(fds[0]);
	check(write(fds[1], bytes, BULK) == BULK);
	check(writev(fds[1], pieces, 4) == BULK);
	if (is_socket) {
		check(send(fds[1], bytes, BULK, 0) == BULK);
		check(sendmsg(fds[1], &(struct msghdr){ .msg_iov = pieces, .msg_iovlen = 4 }, 0) ==
		      BULK);
	}
	close(fds[1]);
	check(waitpid(child, &status, 0) == child && !status);
}

static void transfers(void)
{
	static char bytes[BULK];
	int fds[2], zero = open("/dev/zero", O_RDONLY), noise = open("/dev/urandom", O_RDONLY);

	start_pest(500);
	for (int i = 0; i < 20; i++)
		check(read(zero, bytes, BULK) == BULK);
	check(read(noise, bytes, BULK) == BULK);
	check(getrandom(bytes, BULK, 0) == BULK);
	check(!pipe(fds));
	send_through(fds, bytes, 0);
	check(!socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
	send_through(fds, bytes, 1);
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
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = { { "timeouts", timeouts },	  { "races", races },	  { "handlers", handlers },
		      { "transfers", transfers }, { "sleeper", sleeper }, { "idle", idle } };

	for (size_t i = 0; argc > 1 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			return 0;
		}
	}
	return 2;
}
