/*
 * Makes the system calls that a stop can leave half done, and exits 1 if one returns another count
 * than it does untraced. Usage: unabridged NAME
 */
#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pty.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "pest.h"

#define BULK (4 << 20)
#define PIPE_SIZE (1 << 20)
#define ROUNDS 8
#define MESSAGES 4
#define ENTRIES 3000
#define DELAY_US 15000

static char bytes[BULK], got[BULK];
static const struct iovec pieces[] = { { bytes, 1000 },
				       { bytes + 1000, 0 },
				       { bytes + 1000, BULK / 2 },
				       { bytes + 1000 + BULK / 2, BULK / 2 - 1000 } };

static void await_child(pid_t child)
{
	int status;

	check(waitpid(child, &status, 0) == child && !status);
}

static int file_of_noise(void)
{
	int file = memfd_create("noise", 0);

	check(getrandom(bytes, BULK, 0) == BULK && write(file, bytes, BULK) == BULK);
	return file;
}

static void open_large_pipe(int fds[2])
{
	check(!pipe(fds) && fcntl(fds[0], F_SETPIPE_SZ, PIPE_SIZE) == PIPE_SIZE);
}

static void devices(void)
{
	int zero = open("/dev/zero", O_RDONLY), noise = open("/dev/urandom", O_RDWR), fds[2];

	open_large_pipe(fds);
	for (int i = 0; i < ROUNDS; i++) {
		int device = i % 4 ? zero : noise;

		check(read(device, bytes, BULK) == BULK);
		check(pread(device, bytes, BULK, 7) == BULK);
		check(readv(device, pieces, 4) == BULK);
		check(preadv(device, pieces, 4, 7) == BULK);
		memset(bytes, 1, BULK);
		check(preadv2(zero, pieces, 4, -1, 0) == BULK && !memchr(bytes, 1, BULK));
		/* A pipe takes what fits, and no more. */
		check(splice(noise, NULL, fds[1], NULL, BULK, 0) == PIPE_SIZE);
		check(read(fds[0], got, BULK) == PIPE_SIZE);
		check(sendfile(fds[1], noise, NULL, BULK) == PIPE_SIZE);
		check(read(fds[0], got, BULK) == PIPE_SIZE);
	}
	check(getrandom(bytes, BULK, 0) == BULK);
	check(pwrite(noise, bytes, BULK, 0) == BULK);
	check(pwritev(noise, pieces, 4, 0) == BULK);
}

static void check_copy(int file, int size)
{
	check(pread(file, got, BULK, 0) == size && !memcmp(got, bytes, size));
	check(!ftruncate(file, 0) && !lseek(file, 0, SEEK_SET));
}

/* The calls ask for more than there is, so the end of the file must end them. */
static void files(void)
{
	int from = file_of_noise(), to = memfd_create("copy", 0),
	    null = open("/dev/null", O_WRONLY);

	for (int i = 0; i < ROUNDS; i++) {
		off_t in = 0, out = 0;

		check(copy_file_range(from, &in, to, &out, 2UL * BULK, 0) == BULK);
		check(in == BULK && out == BULK);
		check_copy(to, BULK);
		check(!lseek(from, 0, SEEK_SET));
		check(copy_file_range(from, NULL, to, NULL, BULK - 5, 0) == BULK - 5);
		check_copy(to, BULK - 5);
		check(sendfile(to, from, &(off_t){ 0 }, 2UL * BULK) == BULK);
		check_copy(to, BULK);
		check(sendfile(null, from, &(off_t){ 0 }, 2UL * BULK) == BULK);
		check(!fallocate(to, 0, 0, 8L * BULK) && !ftruncate(to, 0));
	}
	sigset_t blocked;

	check(!sigprocmask(SIG_BLOCK, NULL, &blocked) && !sigismember(&blocked, SIGWINCH));
	/* A copy that reaches the limit stops there. Only one that starts there gets SIGXFSZ. */
	check(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ BULK / 2, BULK / 2 }));
	for (int i = 0; i < ROUNDS; i++)
		check(copy_file_range(from, &(off_t){ 0 }, to, &(off_t){ 0 }, BULK, 0) == BULK / 2);
}

/* None of these needs mending, and none may be changed by it. */
static void memory(void)
{
	int fds[2], twin[2];

	open_large_pipe(fds);
	open_large_pipe(twin);
	for (int i = 0; i < ROUNDS; i++) {
		struct iovec all = { got, BULK };

		check(process_vm_readv(getpid(), &all, 1, pieces, 4, 0) == BULK);
		check(process_vm_writev(getpid(), pieces, 4, &all, 1, 0) == BULK);
		check(!fcntl(fds[1], F_SETFL, O_NONBLOCK) && write(fds[1], got, BULK) == PIPE_SIZE);
		check(tee(fds[0], twin[1], BULK, 0) == PIPE_SIZE);
		check(vmsplice(twin[0], &all, 1, 0) == PIPE_SIZE);
		check(splice(fds[0], NULL, twin[1], NULL, BULK, 0) == PIPE_SIZE);
		check(read(twin[0], got, BULK) == PIPE_SIZE);
	}
}

static void directories(void)
{
	char name[16];

	check(!close(creat("entry", 0600)));
	for (int i = 0; i < ENTRIES; i++)
		check(sprintf(name, "%d", i) && !link("entry", name));
	int folder = open(".", O_RDONLY);
	ssize_t whole = 0;

	for (ssize_t size; (size = getdents64(folder, bytes + whole, BULK - whole)); whole += size)
		check(size > 0);
	for (int i = 0; i < 8 * ROUNDS; i++)
		check(!lseek(folder, 0, SEEK_SET) && getdents64(folder, got, BULK) == whole);
}

/* Takes the bytes so many times over, and slowly, so that the sender has to wait. */
static pid_t start_reader(const int fds[2], int rounds, size_t size)
{
	pid_t child = fork();

	if (child) {
		close(fds[0]);
		return child;
	}
	close(fds[1]);
	for (int round = 0; round < rounds; round++) {
		for (ssize_t done = 0, more; done < (ssize_t)size; done += more) {
			check((more = read(fds[0], got + done, size - done)) > 0);
			usleep(100);
		}
		check(!memcmp(got, bytes, size));
	}
	check(!read(fds[0], got, 1));
	_exit(0);
}

static void pipes(void)
{
	int fds[2];

	check(getrandom(bytes, BULK, 0) == BULK && !pipe(fds));
	pid_t reader = start_reader(fds, 3, BULK);

	check(write(fds[1], bytes, BULK) == BULK);
	check(writev(fds[1], pieces, 4) == BULK);
	check(pwritev2(fds[1], pieces, 4, -1, 0) == BULK);
	close(fds[1]);
	await_child(reader);
}

static void sends(void)
{
	struct msghdr message = { .msg_iov = (struct iovec *)pieces, .msg_iovlen = 4 };
	struct mmsghdr batch[] = { { message }, { message } };
	int file = file_of_noise(), fds[2], source[2];

	check(!socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
	pid_t reader = start_reader(fds, 6, BULK);

	check(send(fds[1], bytes, BULK, 0) == BULK);
	check(sendmsg(fds[1], &message, 0) == BULK);
	check(sendmmsg(fds[1], batch, 2, 0) == 2);
	check(batch[0].msg_len == BULK && batch[1].msg_len == BULK);
	check(sendfile(fds[1], file, &(off_t){ 0 }, 2UL * BULK) == BULK);
	/* It moves what the pipe holds, and does not wait for more. */
	open_large_pipe(source);
	for (int done = 0; done < BULK; done += PIPE_SIZE) {
		check(write(source[1], bytes + done, PIPE_SIZE) == PIPE_SIZE);
		check(splice(source[0], NULL, fds[1], NULL, BULK, 0) == PIPE_SIZE);
	}
	close(fds[1]);
	await_child(reader);
}

/* Writes the first bytes in parts of that size, with pauses. */
static pid_t start_writer(int fd, int parts, size_t size)
{
	pid_t child = fork();

	if (child) {
		close(fd);
		return child;
	}
	for (int i = 0; i < parts; i++)
		check(write(fd, bytes + i * size, size) == (ssize_t)size && !usleep(DELAY_US));
	_exit(0);
}

static void receive_batch(int type, int flags, size_t written)
{
	struct iovec places[MESSAGES];
	struct mmsghdr batch[MESSAGES];
	int fds[2];

	for (size_t i = 0; i < MESSAGES; i++) {
		places[i] = (struct iovec){ got + 100 * i, 100 };
		batch[i] = (struct mmsghdr){ { .msg_iov = &places[i], .msg_iovlen = 1 } };
	}
	check(!socketpair(AF_UNIX, type, 0, fds));
	pid_t writer = start_writer(fds[1], (int)(100UL * MESSAGES / written), written);

	check(recvmmsg(fds[0], batch, MESSAGES, flags, NULL) == MESSAGES);
	for (int i = 0; i < MESSAGES; i++)
		check(batch[i].msg_len == 100);
	check(!memcmp(got, bytes, 100UL * MESSAGES));
	await_child(writer);
	/* An interrupted recvmmsg leaves an error in its socket. */
	check(recv(fds[0], got, 1, MSG_DONTWAIT) == 0 || errno == EAGAIN);
}

static void receives(void)
{
	struct msghdr message = { .msg_iov =
					  (struct iovec[]){ { got + 300, 50 }, { got + 350, 999 } },
				  .msg_iovlen = 2 };
	int fds[2];

	check(getrandom(bytes, 1000, 0) == 1000 && !socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
	pid_t writer = start_writer(fds[1], 6, 100);

	check(recv(fds[0], got, 300, MSG_WAITALL) == 300);
	check(recvmsg(fds[0], &message, MSG_WAITALL) == 300 && !memcmp(got, bytes, 600));
	await_child(writer);
	receive_batch(SOCK_DGRAM, 0, 100);
	receive_batch(SOCK_STREAM, MSG_WAITALL, 50);
}

static void connect_by_tcp(int fds[2])
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	check(!bind(listener, (struct sockaddr *)&address, sizeof(address)) &&
	      !listen(listener, 1));
	check(!getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }));
	fds[0] = socket(AF_INET, SOCK_STREAM, 0);
	check(!connect(fds[0], (struct sockaddr *)&address, sizeof(address)));
	check((fds[1] = accept(listener, NULL, NULL)) >= 0);
}

/* It hangs up a while after the first bytes have come, and leaves them unread. */
static pid_t start_quitter(int fd)
{
	pid_t child = fork();

	if (!child)
		_exit(poll(&(struct pollfd){ fd, POLLIN }, 1, -1) != 1 || usleep(4 * DELAY_US));
	close(fd);
	return child;
}

/* A call that has moved something returns its count. The error, or SIGPIPE, is the next one's. */
static void hangups(void)
{
	int fds[2];

	check(!socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
	pid_t quitter = start_quitter(fds[1]);

	check(write(fds[0], bytes, BULK) > 0);
	await_child(quitter);

	connect_by_tcp(fds);
	check(write(fds[1], bytes, 100) == 100 && write(fds[0], bytes, 1) == 1);
	quitter = start_quitter(fds[1]);
	check(recv(fds[0], got, BULK, MSG_WAITALL) == 100);
	check(recv(fds[0], got, BULK, 0) < 0 && errno == ECONNRESET);
	check(!recv(fds[0], got, BULK, 0));
	await_child(quitter);

	connect_by_tcp(fds);
	check(!setsockopt(fds[0], SOL_SOCKET, SO_SNDBUF, &(int){ 4096 }, sizeof(int)));
	quitter = start_quitter(fds[1]);
	check(write(fds[0], bytes, BULK) > 0);
	check(write(fds[0], bytes, BULK) < 0 && errno == ECONNRESET);
	await_child(quitter);
}

static void send_descriptor(int socket)
{
	_Alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof(int))] = { 0 };
	struct msghdr message = { NULL, 0, &(struct iovec){ bytes, 100 }, 1, room, sizeof(room) };

	*CMSG_FIRSTHDR(&message) =
		(struct cmsghdr){ CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	check(sendmsg(socket, &message, 0) == 100);
}

static void control_data(void)
{
	char room[256];
	struct iovec place = { got, 400 };
	struct msghdr message = { NULL, 0, &place, 1, room, sizeof(room) };
	int fds[2];

	check(getrandom(bytes, 1000, 0) == 1000 && !socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
	pid_t writer = start_writer(dup(fds[1]), 4, 100);

	check(recvmsg(fds[0], &message, MSG_WAITALL) == 400 && !memcmp(got, bytes, 400));
	check(!message.msg_controllen && !message.msg_flags);
	await_child(writer);
	/* A descriptor that comes later is not lost, and ends the message. */
	if (!(writer = fork())) {
		check(write(fds[1], bytes, 100) == 100 && !usleep(DELAY_US));
		send_descriptor(fds[1]);
		_exit(0);
	}
	close(fds[1]);
	for (ssize_t done = 0, more; done < 200; done += more) {
		message.msg_controllen = sizeof(room);
		check((more = recvmsg(fds[0], &message, MSG_WAITALL)) > 0);
	}
	check(message.msg_controllen == CMSG_SPACE(sizeof(int)) && !message.msg_flags);
	await_child(writer);
}

static void peeks(void)
{
	int fds[2];

	check(getrandom(bytes, 1000, 0) == 1000);
	connect_by_tcp(fds);
	pid_t writer = start_writer(fds[1], 5, 100);

	check(recv(fds[0], got, 400, MSG_PEEK | MSG_WAITALL) == 400 && !memcmp(got, bytes, 400));
	check(recv(fds[0], got, 999, MSG_PEEK | MSG_WAITALL) == 500);
	check(recv(fds[0], got, 999, MSG_WAITALL) == 500 && !memcmp(got, bytes, 500));
	await_child(writer);
}

/* The other ends stay open, so a read that waited for more than its least count would hang. */
static void least_counts(void)
{
	struct termios modes = { .c_cflag = CS8 | CREAD, .c_cc[VMIN] = 40 };
	int fds[2];

	check(getrandom(bytes, 1000, 0) == 1000 && !socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
	check(!setsockopt(fds[0], SOL_SOCKET, SO_RCVLOWAT, &(int){ 400 }, sizeof(int)));
	pid_t writer = start_writer(dup(fds[1]), 4, 100);

	check(recv(fds[0], got, BULK, 0) == 400 && !memcmp(got, bytes, 400));
	await_child(writer);
	check(!openpty(&fds[1], &fds[0], NULL, &modes, NULL));
	writer = start_writer(dup(fds[1]), 4, 10);
	check(read(fds[0], got, BULK) == 40 && !memcmp(got, bytes, 40));
	await_child(writer);
}

/* From here on, any other call kills the process. So does this one, unless that argument is 0. */
static void allow_only(uint32_t number, uint32_t argument)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_exit_group, 4, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 2),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 offsetof(struct seccomp_data, args) + argument * sizeof(uint64_t)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, 0, 1, 0),
		BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(rules) / sizeof(rules[0]), rules };

	check(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	      !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

/* A child that may make only this call, with a last argument of 0, must get this result. */
static void check_confined(long expected, uint32_t number, uint32_t count, const long arguments[6])
{
	pid_t child = fork();

	if (child) {
		await_child(child);
		return;
	}
	start_pest(100);
	allow_only(number, count - 1);
	_exit(syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
		      arguments[5]) != expected);
}

static void sandboxes(void)
{
	struct mmsghdr batch = { { .msg_iov = (struct iovec *)pieces, .msg_iovlen = 4 } };
	int noise = open("/dev/urandom", O_RDONLY), fds[2], source[2];

	check(getrandom(bytes, BULK, 0) == BULK && !socketpair(AF_UNIX, SOCK_STREAM, 0, fds));
	pid_t reader = start_reader(fds, 5, BULK);

	check_confined(BULK, SYS_writev, 4, (long[6]){ fds[1], (long)pieces, 4 });
	check_confined(BULK, SYS_sendto, 4, (long[6]){ fds[1], (long)bytes, BULK });
	check_confined(BULK, SYS_sendmsg, 3, (long[6]){ fds[1], (long)&batch });
	check_confined(1, SYS_sendmmsg, 4, (long[6]){ fds[1], (long)&batch, 1 });
	open_large_pipe(source);
	for (int done = 0; done < BULK; done += PIPE_SIZE) {
		check(write(source[1], bytes + done, PIPE_SIZE) == PIPE_SIZE);
		check_confined(PIPE_SIZE, SYS_splice, 6,
			       (long[6]){ source[0], 0, fds[1], 0, BULK });
	}
	close(fds[1]);
	await_child(reader);
	check_confined(BULK, SYS_preadv, 4, (long[6]){ noise, (long)pieces, 4 });
	open_large_pipe(fds);
	check_confined(PIPE_SIZE, SYS_sendfile, 3, (long[6]){ fds[1], noise, 0, BULK });
	check(read(fds[0], got, BULK) == PIPE_SIZE);
	check_confined(PIPE_SIZE, SYS_splice, 6, (long[6]){ noise, 0, fds[1], 0, BULK });
}

static void check_confined_sleep(long expected, uint32_t number, const long arguments[6])
{
	int64_t began = now_ms();

	check_confined(expected, number, 6, arguments);
	check(now_ms() - began >= 50);
}

/* The kernel would resume these with restart_syscall, which the sandbox forbids. */
static void sandboxed_sleeps(void)
{
	struct timespec time = { 0, 50000000 };
	long address = (long)&time;

	check_confined_sleep(0, SYS_nanosleep, (long[6]){ address });
	check_confined_sleep(0, SYS_clock_nanosleep,
			     (long[6]){ CLOCK_MONOTONIC, 0, address, address });
	check_confined_sleep(-1, SYS_futex,
			     (long[6]){ (long)&(int){ 0 }, FUTEX_WAIT_PRIVATE, 0, address });
#ifdef SYS_poll
	check_confined_sleep(0, SYS_poll, (long[6]){ 0, 0, 50 });
#endif
}

/* A file that becomes readable after so many delays. */
static int start_timer(long delays)
{
	struct itimerspec time = { .it_value = { 0, delays * DELAY_US * 1000 } };
	int timer = timerfd_create(CLOCK_MONOTONIC, 0);

	check(!timerfd_settime(timer, 0, &time, NULL));
	return timer;
}

static void aio(void)
{
	struct timespec timeout = { 0, 50000000 };
	struct io_event events[MESSAGES] = { 0 };
	struct iocb polls[MESSAGES];
	aio_context_t context = 0;

	check(!syscall(SYS_io_setup, MESSAGES, &context));
	for (int i = 0; i < MESSAGES; i++) {
		polls[i] = (struct iocb){ .aio_data = 1 << i,
					  .aio_lio_opcode = IOCB_CMD_POLL,
					  .aio_fildes = start_timer(i + 1),
					  .aio_buf = POLLIN };
		check(syscall(SYS_io_submit, context, 1, (struct iocb *[]){ &polls[i] }) == 1);
	}
	check(syscall(SYS_io_getevents, context, MESSAGES, MESSAGES, events, NULL) == MESSAGES);
	check((events[0].data | events[1].data | events[2].data | events[3].data) == 15);
	check(!syscall(SYS_io_getevents, context, 1, 1, events, &timeout));
	check(!syscall(SYS_io_pgetevents, context, 1, 1, events, &timeout, NULL));
}

static void ring(void)
{
	struct io_uring_params layout = { 0 };
	int fd = (int)syscall(SYS_io_uring_setup, 8, &layout);
	char *queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQ_RING);
	struct io_uring_sqe *entries =
		mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQES);

	check(queues != MAP_FAILED && entries != MAP_FAILED);
	_Atomic uint32_t *submitted = (void *)(queues + layout.sq_off.tail);
	_Atomic uint32_t *completed = (void *)(queues + layout.cq_off.tail);

	for (int i = 0; i < MESSAGES; i++)
		entries[i] = (struct io_uring_sqe){ IORING_OP_POLL_ADD, .fd = start_timer(i + 1),
						    .poll_events = POLLIN };
	entries[MESSAGES] =
		(struct io_uring_sqe){ IORING_OP_TIMEOUT, .len = 1,
				       .addr = (uintptr_t) &
					       (struct timespec){ 0, 1000L * DELAY_US } };
	for (int i = 0; i <= MESSAGES; i++)
		((uint32_t *)(queues + layout.sq_off.array))[i] = i;
	*submitted = MESSAGES;
	check(syscall(SYS_io_uring_enter, fd, MESSAGES, 1, IORING_ENTER_GETEVENTS, 0, 0) ==
	      MESSAGES);
	check(*completed >= 1);
	check(!syscall(SYS_io_uring_enter, fd, 0, MESSAGES, IORING_ENTER_GETEVENTS, 0, 0));
	check(*completed == MESSAGES);
	/* A timeout ends a wait for more than will ever come. */
	++*submitted;
	check(syscall(SYS_io_uring_enter, fd, 1, 8, IORING_ENTER_GETEVENTS, 0, 0) == 1);
	check(*completed == MESSAGES + 1);
}

/* Prints "ready". Once there is a file "write" it writes to a pipe, which is read after "go". */
static void stalled(void)
{
	int fds[2];

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	puts("ready");
	fflush(stdout);
	while (access("write", F_OK))
		usleep(DELAY_US);
	check(!pipe(fds));
	pid_t child = fork();

	if (!child) {
		while (access("go", F_OK))
			usleep(DELAY_US);
		close(fds[1]);
		while (read(fds[0], got, BULK) > 0)
			continue;
		_exit(0);
	}
	check(write(fds[1], bytes, BULK) == BULK);
	close(fds[1]);
	await_child(child);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = { { "devices", devices },
						  { "files", files },
						  { "memory", memory },
						  { "directories", directories },
						  { "pipes", pipes },
						  { "sends", sends },
						  { "receives", receives },
						  { "hangups", hangups },
						  { "aio", aio },
						  { "ring", ring },
						  { "control_data", control_data },
						  { "peeks", peeks },
						  { "least_counts", least_counts },
						  { "sandboxes", sandboxes },
						  { "sandboxed_sleeps", sandboxed_sleeps },
						  { "stalled", stalled },
						  { 0 } };

	(void)argc;
	start_pest(300);
	return run_case(cases, argv[1]);
}
