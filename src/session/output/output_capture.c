#include "session/output/output_capture.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "session/output/keeper.h"

#define ANSWER_WAIT_MS 2000

/* The keeper is a grandchild in a session of its own, so job control never reaches it. */
static _Noreturn void fork_keeper(const struct output_capture *capture, int socket)
{
	setsid();
	int pid = fork(), code = pid < 0 ? errno : 0;

	if (!pid)
		keeper_serve(capture->ring, capture->terminal, socket);
	_exit(code);
}

/* Returns an errno, or 0. */
static int start_keeper(struct output_capture *capture)
{
	int sockets[2], status = 0;

	file_close(&capture->keeper);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return errno;
	AUTO_CLOSE int keeper_side = sockets[1];

	capture->keeper = sockets[0];
	int pid = fork();

	if (pid < 0)
		return errno;
	if (!pid)
		fork_keeper(capture, keeper_side);
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	return WEXITSTATUS(status);
}

struct error *output_capture_open(struct output_capture *capture, int *command_side)
{
	struct winsize size = { .ws_row = 24, .ws_col = 80 };

	capture->ring = output_ring_new();
	if (!capture->ring || openpty(&capture->terminal, command_side, NULL, NULL, &size))
		return error_system(errno, "cannot make a terminal for it");
	fcntl(capture->terminal, F_SETFL, O_NONBLOCK);
	fcntl(capture->terminal, F_SETFD, FD_CLOEXEC);
	fcntl(*command_side, F_SETFD, FD_CLOEXEC);
	int code = start_keeper(capture);

	return code ? error_system(code, "cannot start a process to read its output") : NULL;
}

/* A keeper does not end before pitop has, unless it is killed. */
static void replace_dead_keeper(struct output_capture *capture)
{
	if (capture->keeper < 0 || poll(&(struct pollfd){ capture->keeper, POLLRDHUP }, 1, 0) > 0)
		start_keeper(capture);
}

struct output_piece output_capture_read(struct output_capture *capture, uint64_t from)
{
	if (capture->terminal < 0)
		return (struct output_piece){ .from = from };
	replace_dead_keeper(capture);
	return output_ring_read(capture->ring, from);
}

static bool order(const struct output_capture *capture, enum keeper_order what)
{
	return send(capture->keeper, &(char){ (char)what }, 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1;
}

struct output_piece output_capture_read_last(struct output_capture *capture, size_t size)
{
	if (capture->terminal < 0)
		return (struct output_piece){ 0 };
	replace_dead_keeper(capture);
	if (order(capture, KEEPER_CATCH_UP) &&
	    poll(&(struct pollfd){ capture->keeper, POLLIN }, 1, ANSWER_WAIT_MS) > 0)
		recv(capture->keeper, &(char){ 0 }, 1, 0);
	uint64_t written = capture->ring->written;

	return output_ring_read(capture->ring, written - MIN(written, size));
}

void output_capture_free(struct output_capture *capture)
{
	if (capture->keeper >= 0)
		order(capture, KEEPER_GOODBYE);
	file_close(&capture->keeper);
	file_close(&capture->terminal);
	output_ring_free(capture->ring);
	*capture = NO_OUTPUT_CAPTURE;
}
