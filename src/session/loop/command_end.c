#include "session/loop/command_end.h"

#include <poll.h>
#include <signal.h>

#include "base/clock.h"
#include "session/loop/batches.h"

#define CLEAN_UP_TIME (30 * NS_PER_SECOND)
#define QUIET_TIME (500 * NS_PER_MS) /* a command that ends within this needs no message */
#define DYING_TIME (2 * NS_PER_SECOND)
#define WAITING_PERIOD_MS 50
#define ENDING_PERIOD_MS 5

static enum command_fate requested_fate(struct session *session)
{
	pthread_mutex_lock(&session->lock);
	enum command_fate fate = session->requests.command_fate;

	pthread_mutex_unlock(&session->lock);
	return fate;
}

/* Keeps the list of the command's processes true, so that no signal goes to a reused pid. */
static void follow_family(struct session *session)
{
	uint64_t end = session->collected_until;

	batches_collect_all(session);
	session->collected_until = end;
	/* A live session may still send better names, in a batch that must skip no id. */
	if (!session->live) {
		struct batch unwanted = recorder_take(collector_recorder(session->collector), 0);

		batch_free(&unwanted);
	}
}

/* Returns whether the command has ended without being made to. */
static bool let_run(struct session *session, uint64_t deadline)
{
	for (bool has_hung_up = false; !command_has_ended(&session->command, NULL);) {
		follow_family(session);
		enum command_fate fate = requested_fate(session);

		if (fate > COMMAND_HUNG_UP || clock_now() >= deadline)
			return false;
		if (fate == COMMAND_HUNG_UP && !has_hung_up)
			command_signal(&session->command, &(id_vector){ 0 }, SIGHUP);
		has_hung_up = fate == COMMAND_HUNG_UP;
		poll(&(struct pollfd){ session->command.ended, POLLIN }, 1, WAITING_PERIOD_MS);
	}
	return true;
}

/* Returns whether all its processes have ended before the deadline, and before a harsher fate. */
static bool await_family(struct session *session, uint64_t deadline, enum command_fate fate)
{
	for (;; poll(NULL, 0, ENDING_PERIOD_MS)) {
		bool ended = command_has_ended(&session->command, NULL);

		follow_family(session);
		if (ended && !target_is_alive(&session->target))
			return true;
		if (clock_now() >= deadline || requested_fate(session) > fate)
			return false;
	}
}

static void impose(struct session *session, enum command_fate fate)
{
	pthread_mutex_lock(&session->lock);
	session->status.command_fate = fate;
	pthread_mutex_unlock(&session->lock);
	command_signal(&session->command, &session->target.processes,
		       fate == COMMAND_KILLED ? SIGKILL : SIGTERM);
}

static void terminate(struct session *session)
{
	uint64_t start = clock_now();

	impose(session, COMMAND_TERMINATED);
	if (await_family(session, start + QUIET_TIME, COMMAND_TERMINATED))
		return;
	session_say(session, text_format("The command was sent SIGTERM, and has %.0f s to clean up",
					 clock_seconds(CLEAN_UP_TIME)));
	if (await_family(session, start + CLEAN_UP_TIME, COMMAND_TERMINATED))
		return;
	impose(session, COMMAND_KILLED);
	/* A process that has become another user's cannot be killed, and is left. */
	await_family(session, clock_now() + DYING_TIME, COMMAND_KILLED);
}

static void say_failure(struct session *session)
{
	AUTO_FREE char *failure = error_on_one_line(session->failure);

	session_say(session, text_format("%s. The command runs on, unprofiled, and pitop waits for "
					 "it; Ctrl-C ends it",
					 failure));
}

void command_end_await(struct session *session, enum ending_cause cause)
{
	struct command *command = &session->command;

	if (!command->pid)
		return;
	if (cause == ENDING_FAILURE && session->failure && !command_has_ended(command, NULL))
		say_failure(session);
	/* A clean-up that Ctrl-C has begun is not cut short because the time is up. */
	if (!let_run(session, cause == ENDING_SIGNAL ? TIME_NEVER : session->deadline))
		terminate(session);
	struct ending ending = command_reap(command);

	pthread_mutex_lock(&session->lock);
	session->status.command_ending = ending;
	session->status.command_status = cause == ENDING_DURATION ? 0 : ending_shell_status(ending);
	pthread_mutex_unlock(&session->lock);
}
