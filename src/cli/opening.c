#include "cli/opening.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/console.h"
#include "config/settings_file.h"

/* `timeout` and `sudo` can send one signal twice, so a second one counts only after this. */
#define PATIENCE (3 * NS_PER_SECOND)
#define WAIT_MS 1000

struct reading {
	struct progress progress;
	bool spares_interrupt;
	struct sigaction interrupt; /* as it was before */
};

static void do_nothing(UNUSED int signal)
{
}

/* Ctrl-C is how the writer of a pipe is stopped, and what it has written should then be shown. */
static void spare_first_interrupt(struct reading *reading)
{
	struct sigaction once = { .sa_handler = do_nothing, .sa_flags = (int)SA_RESETHAND };

	reading->spares_interrupt = true;
	sigaction(SIGINT, NULL, &reading->interrupt);
	if (reading->interrupt.sa_handler != SIG_IGN && isatty(STDERR_FILENO))
		sigaction(SIGINT, &once, NULL);
}

static void show_reading(void *context, uint64_t done, uint64_t size)
{
	struct reading *reading = context;

	if (!size && !reading->spares_interrupt)
		spare_first_interrupt(reading);
	if (size)
		progress_show(&reading->progress, "reading, %.0f%%",
			      100 * (double)MIN(done, size) / (double)size);
	else
		progress_show(&reading->progress, "reading, %s kB", text_grouped(done / 1000).text);
}

static struct error *read_with(typeof(run_open) open_run, struct run *run, const char *path)
{
	struct reading reading = { progress_begin() };
	struct error *error = open_run(run, path, show_reading, &reading);

	if (reading.spares_interrupt)
		sigaction(SIGINT, &reading.interrupt, NULL);
	progress_end(&reading.progress);
	return error;
}

struct error *opening_read(struct run *run, const char *path)
{
	return read_with(run_open, run, path);
}

struct error *opening_follow(struct run *run, const char *path)
{
	return read_with(run_follow, run, path);
}

struct error *opening_settings(const struct arguments *arguments, struct settings *settings,
			       text_list *warnings)
{
	TRY(settings_load(settings, arguments->text[FLAG_SETTINGS], warnings));
	return overrides_apply(&arguments->overrides, settings, warnings);
}

bool opening_has_target(const struct arguments *arguments)
{
	return arguments->command || arguments->given & (FLAG(ALL) | FLAG(PID));
}

struct error *opening_plan(const struct arguments *arguments, const struct settings *settings,
			   struct session_plan *plan)
{
	bool all = arguments->given & FLAG(ALL), attach = arguments->given & FLAG(PID);

	if (all + attach + (arguments->command != NULL) > 1)
		return error_usage("give only one of -a, -p PID and -- COMMAND");
	if (arguments->command && !arguments->command[0])
		return error_usage("the command after -- is missing");
	if (arguments->operands.count)
		return error_usage("unexpected argument \"%s\"; a command to profile goes after --",
				   arguments->operands.items[0]);
	*plan = (struct session_plan){
		.kind = attach ? TARGET_PROCESSES : TARGET_SYSTEM,
		.pids = arguments->pids,
		.arguments = arguments->command,
		.backend = arguments->text[FLAG_BACKEND] ?: "auto",
		.settings = settings,
		.duration = arguments->duration,
	};
	if (arguments->command)
		plan->kind = TARGET_COMMAND;
	return NULL;
}

struct error *opening_start(struct run *run, const struct session_plan *plan,
			    const struct arguments *arguments)
{
	struct error *error = run_start(run, plan);

	if (error && geteuid() && (error->system_code == EACCES || error->system_code == EPERM)) {
		AUTO_FREE char *again = arguments_quote(arguments->argv);

		error_append(error, "\nTo profile as root: sudo %s", again);
	}
	return error;
}

int opening_catch_signals(bool for_screen)
{
	sigset_t caught, blocked;

	sigemptyset(&caught);
	sigaddset(&caught, SIGINT);
	sigaddset(&caught, SIGTERM);
	if (for_screen) {
		sigaddset(&caught, SIGQUIT);
		sigaddset(&caught, SIGTSTP);
		sigaddset(&caught, SIGWINCH);
	}
	/* Under nohup, a closed terminal must not end the run. */
	struct sigaction hangup;

	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
		sigaddset(&caught, SIGHUP);
	/* A closed pipe or a file at its size limit is an error of the write, not a sudden end. */
	blocked = caught;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	return signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* Waits for news of the session, and says its messages. Returns a signal, if one came. */
static struct signalfd_siginfo wait_once(struct run *run, int signals, struct progress *progress)
{
	struct pollfd waits[] = { { session_wakeup(run->session), POLLIN }, { signals, POLLIN } };
	struct signalfd_siginfo signal;

	poll(waits, ARRAY_SIZE(waits), WAIT_MS);
	run_update(run);
	run_bound_history(run, run->history_mb);
	if (run->messages.count)
		progress_end(progress);
	console_say_all("", &run->messages);
	if (read(signals, &signal, sizeof(signal)) < 0 || signal.ssi_signo == SIGWINCH ||
	    signal.ssi_signo == SIGTSTP)
		signal.ssi_signo = 0;
	return signal;
}

struct error *opening_finish(struct run *run, int signals, bool patient)
{
	uint64_t overdue = clock_now() + PATIENCE;
	struct progress progress = progress_begin();

	session_ask_to_end(run->session, patient);
	while (run->status.phase != SESSION_ENDED) {
		bool signalled = wait_once(run, signals, &progress).ssi_signo;

		if (signalled && patient) {
			patient = false;
			overdue = clock_now() + PATIENCE;
			session_ask_to_end(run->session, patient);
		} else if (signalled && clock_now() > overdue) {
			/* The session hangs in a write to a pipe or a port that nobody reads. */
			progress_end(&progress);
			console_say("gave up waiting to write the end of the recording");
			_exit(EXIT_FAILURE);
		}
		if (patient)
			progress_show(&progress, "waiting for the command; Ctrl-C again ends it");
		else
			progress_show(&progress, "finishing%s",
				      clock_now() > overdue ? "; Ctrl-C gives up" : "");
	}
	progress_end(&progress);
	if (run->status.command_was_ended)
		console_say("the command was still running, and has been ended");
	return session_finish(run->session);
}

struct error *opening_wait(struct run *run, int signals, bool show_progress)
{
	struct progress progress = progress_begin();
	struct signalfd_siginfo signal = { 0 };
	uint64_t start = clock_now();

	while (run->status.phase != SESSION_ENDED && !signal.ssi_signo) {
		signal = wait_once(run, signals, &progress);
		if (show_progress)
			progress_show(&progress, "sampling for %.0f s, %s; Ctrl-C stops",
				      clock_seconds(clock_now() - start),
				      text_counted(run->status.samples, "sample").text);
	}
	progress_end(&progress);
	bool from_terminal = signal.ssi_signo == SIGINT && signal.ssi_code == SI_KERNEL;

	return opening_finish(run, signals, from_terminal && run->status.command_running);
}
