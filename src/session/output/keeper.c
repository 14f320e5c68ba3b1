#include "session/output/keeper.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "config/state_file.h"

/* Whoever kills every process that is named like pitop should not hang up on the command too. */
#define PROCESS_NAME "output-keeper"

#define RESCUE_FILE "last-output.txt"
#define RESCUE_PERIOD (60 * NS_PER_SECOND)
#define UNUSED_PERIOD_MS 100
#define MOST_READ_AT_ONCE (256U << 10) /* more than a terminal can hold */

struct keeper {
	struct output_ring *ring;
	int terminal;
	int socket; /* -1 once pitop has gone */
	bool heard_goodbye;
	uint64_t rescued, next_rescue;
};

static void leave_pitop(const struct keeper *keeper)
{
	AUTO_VECTOR id_vector fds = { 0 };
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, PROCESS_NAME, 0, 0, 0);
	/* It may outlast pitop, and must not keep a pipe open or a file system busy then. */
	file_list_numbers(&fds, "/proc/self/fd");
	vector_for_each(fd, &fds)
		if ((int)*fd != keeper->terminal && (int)*fd != keeper->socket)
			close((int)*fd);
	UNUSED int ignored = chdir("/");
}

/* Returns whether any process has the terminal open. */
static bool read_terminal(struct keeper *keeper)
{
	for (size_t done = 0; done < MOST_READ_AT_ONCE;) {
		ssize_t got = output_ring_fill(keeper->ring, keeper->terminal);

		if (got <= 0)
			return got < 0 && (errno == EAGAIN || errno == EINTR);
		done += got;
	}
	return true;
}

static void obey(struct keeper *keeper)
{
	char order;

	if (recv(keeper->socket, &order, 1, 0) != 1) {
		file_close(&keeper->socket);
	} else if (order == KEEPER_GOODBYE) {
		keeper->heard_goodbye = true;
	} else {
		read_terminal(keeper);
		send(keeper->socket, &order, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
	}
}

static bool needs_rescue(const struct keeper *keeper)
{
	return keeper->socket < 0 && !keeper->heard_goodbye &&
	       keeper->rescued < keeper->ring->written;
}

/* pitop was killed, so nobody else will show the output, and nobody is left to tell of an error. */
static void rescue(struct keeper *keeper)
{
	struct output_piece piece = output_ring_read(keeper->ring, 0);
	AUTO_STATE_FILE struct state_file file = NO_STATE_FILE;
	AUTO_ERROR struct error *error = state_file_begin(&file, RESCUE_FILE);

	if (!error && file_write_all(file.fd, piece.bytes.items, piece.bytes.count))
		error_free(state_file_commit(&file));
	vector_free(&piece.bytes);
	keeper->rescued = keeper->ring->written;
	keeper->next_rescue = clock_now() + RESCUE_PERIOD;
}

void keeper_serve(struct output_ring *ring, int terminal, int socket)
{
	struct keeper keeper = { ring, terminal, socket };

	leave_pitop(&keeper);
	for (;;) {
		/* A command that has redirected its output is still in the terminal's session. */
		bool has_session = tcgetsid(terminal) > 0;
		bool is_open = read_terminal(&keeper);

		if (!is_open && !has_session)
			break;
		if (needs_rescue(&keeper) && clock_now() >= keeper.next_rescue)
			rescue(&keeper);
		/* A terminal that nobody has open polls as hung up all the time. */
		struct pollfd waits[] = { { keeper.socket, POLLIN },
					  { is_open ? terminal : -1, POLLIN } };
		uint64_t due = needs_rescue(&keeper) ? keeper.next_rescue : TIME_NEVER;

		poll(waits, ARRAY_SIZE(waits), is_open ? clock_timeout_ms(due) : UNUSED_PERIOD_MS);
		if (waits[0].revents)
			obey(&keeper);
	}
	/* pitop may yet be killed before it has shown the output. */
	while (keeper.socket >= 0)
		obey(&keeper);
	if (needs_rescue(&keeper))
		rescue(&keeper);
}
