#include "cli/opening.h"

#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cli/console.h"
#include "config/settings_file.h"
#include "sampling/samplers/samplers.h"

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
	TRY(settings_load(settings, samplers_options(), arguments->text[FLAG_SETTINGS], warnings));
	return overrides_apply(&arguments->overrides, settings, warnings);
}

bool opening_has_target(const struct arguments *arguments)
{
	return arguments->command || arguments->given & (FLAG(ALL) | FLAG(PID) | FLAG(CGROUP));
}

struct error *opening_plan(const struct arguments *arguments, const struct settings *settings,
			   struct session_plan *plan)
{
	bool all = arguments->given & FLAG(ALL), attach = arguments->given & FLAG(PID);

	if (all + attach + (arguments->command != NULL) > 1)
		return error_usage("give only one of -a, -p PID and -- COMMAND");
	if (arguments->given & FLAG(CGROUP) && (attach || arguments->command))
		return error_usage(
			"--cgroup is a target of its own, and does not go with -p or a command");
	if (arguments->scope.dimensions.count > 1)
		return error_usage("the target is one cgroup; give a path that holds all of them");
	if (arguments->given & FLAG(CGROUP) && arguments->operands.count)
		return error_usage(
			"unexpected argument \"%s\"; `pitop report --cgroup` filters a file",
			arguments->operands.items[0]);
	if (arguments->command && !arguments->command[0])
		return error_usage("the command after -- is missing");
	if (arguments->operands.count)
		return error_usage("unexpected argument \"%s\"; a command to profile goes after --",
				   arguments->operands.items[0]);
	*plan = (struct session_plan){
		.kind = attach ? TARGET_PROCESSES : TARGET_SYSTEM,
		.pids = arguments->pids,
		.arguments = arguments->command,
		.cgroup = arguments->text[FLAG_CGROUP],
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
		AUTO_FREE char *again = console_repeat_words(arguments->argv);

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
	sigaddset(&caught, SIGQUIT);
	if (for_screen) {
		sigaddset(&caught, SIGTSTP);
		sigaddset(&caught, SIGCONT);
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
