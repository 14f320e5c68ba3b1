#include "session/command.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "sampling/proc.h"

#define PATIENCE (2 * NS_PER_SECOND)
#define CHECK_PERIOD_US 5000
#define EXEC_FAILED 127
#define SIGNAL_STATUS 128

/* A terminal, so that its output comes line by line and /dev/tty does not reach pitop's screen. */
static void take_terminal(int terminal)
{
	setsid();
	ioctl(terminal, TIOCSCTTY, 0);
	dup2(terminal, STDOUT_FILENO);
	dup2(terminal, STDERR_FILENO);
	/* The keyboard is pitop's. Input from a file or a pipe is the command's. */
	if (isatty(STDIN_FILENO))
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
}

static _Noreturn void run_child(char *const *arguments, enum command_output output, int gate,
				int terminal)
{
	sigset_t none;
	char go;

	if (output == COMMAND_CAPTURED)
		take_terminal(terminal);
	else if (output == COMMAND_TO_STDERR)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	/* Yama lets only ancestors trace, and pitop's tracing process is a sibling. */
	prctl(PR_SET_PTRACER, getppid(), 0, 0, 0);
	if (write(gate, "", 1) == 1 && read(gate, &go, 1) == 1) {
		execvp(arguments[0], arguments);
		int code = errno;

		file_write_all(gate, &code, sizeof(code));
	}
	_exit(EXEC_FAILED);
}

static struct error *open_terminal(struct command *command, int *terminal)
{
	struct winsize size = { .ws_row = 24, .ws_col = 80 };

	if (openpty(&command->output, terminal, NULL, NULL, &size))
		return error_system(errno, "cannot make a terminal for %s", command->name);
	fcntl(command->output, F_SETFL, O_NONBLOCK);
	fcntl(command->output, F_SETFD, FD_CLOEXEC);
	fcntl(*terminal, F_SETFD, FD_CLOEXEC);
	return NULL;
}

struct error *command_fork(struct command *command, char *const *arguments,
			   enum command_output output)
{
	AUTO_CLOSE int terminal = -1;
	int gates[2];

	command->name = arguments[0];
	command->own_session = output == COMMAND_CAPTURED;
	if (output == COMMAND_CAPTURED)
		TRY(open_terminal(command, &terminal));
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gates))
		return error_system(errno, "cannot start %s", command->name);
	AUTO_CLOSE int child_gate = gates[1];

	command->gate = gates[0];
	/* If whoever started pitop ignored this signal, the command's status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	int pid = fork();

	if (pid < 0)
		return error_system(errno, "cannot start %s", command->name);
	if (!pid) {
		close(command->gate);
		run_child(arguments, output, child_gate, terminal);
	}
	command->pid = pid;
	file_close(&child_gate);
	if (TEMP_FAILURE_RETRY(read(command->gate, &(char){ 0 }, 1)) != 1)
		return error_new("cannot start %s: its process was killed", command->name);
	command->ended = (int)syscall(SYS_pidfd_open, pid, 0);
	return NULL;
}

/* execvp() says "permission denied" also where only a folder of PATH cannot be searched. */
static bool is_in_path(const char *name)
{
	AUTO_FREE char *folders = text_copy(getenv("PATH") ?: "/bin:/usr/bin");

	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		AUTO_FREE char *path = text_format("%s/%s", *folder ? folder : ".", name);

		if (!access(path, F_OK))
			return true;
	}
	return false;
}

struct error *command_release(struct command *command)
{
	int code = 0;

	send(command->gate, "", 1, MSG_NOSIGNAL);
	bool failed = TEMP_FAILURE_RETRY(read(command->gate, &code, sizeof(code))) == sizeof(code);

	file_close(&command->gate);
	if (!failed)
		return NULL;
	if (!strchr(command->name, '/') && !is_in_path(command->name))
		return error_new("cannot run %s: no such command in PATH%s%s", command->name,
				 access(command->name, X_OK) ? "" : "; for the one here, write ./",
				 access(command->name, X_OK) ? "" : command->name);
	return error_new("cannot run %s: %s", command->name, strerror(code));
}

bool command_has_ended(const struct command *command, struct rusage *usage)
{
	siginfo_t state = { 0 };

	/* Only the system call itself gives the usage without reaping. */
	return syscall(SYS_waitid, P_PID, command->pid, &state, WEXITED | WNOHANG | WNOWAIT,
		       usage) ||
	       state.si_pid;
}

static bool ends_within(const struct command *command, uint64_t time)
{
	for (uint64_t deadline = clock_now() + time; !command_has_ended(command, NULL);) {
		if (clock_now() >= deadline)
			return false;
		usleep(CHECK_PERIOD_US);
	}
	return true;
}

static void signal_command(const struct command *command, int signal)
{
	kill(command->pid, signal);
	if (command->own_session)
		kill(-command->pid, signal);
}

static bool any_is_alive(id_vector *pids)
{
	while (pids->count && !proc_is_alive(*vector_last(pids)))
		pids->count--;
	return pids->count;
}

static void terminate(struct command *command, const id_vector *family)
{
	AUTO_VECTOR id_vector left = { 0 };

	vector_for_each(pid, family)
		if (*pid != (uint32_t)command->pid && !kill((int)*pid, SIGTERM))
			vector_push(&left, *pid);
	signal_command(command, SIGTERM);
	signal_command(command, SIGCONT);
	for (uint64_t deadline = clock_now() + PATIENCE; clock_now() < deadline;
	     usleep(CHECK_PERIOD_US))
		if (!any_is_alive(&left) && command_has_ended(command, NULL))
			return;
	vector_for_each(pid, &left)
		if (proc_is_alive(*pid))
			kill((int)*pid, SIGKILL);
	signal_command(command, SIGKILL);
}

void command_end(struct command *command, const id_vector *family)
{
	int status = 0;

	if (!command->pid)
		return;
	command->stopped_by_pitop = !command_has_ended(command, NULL);
	if (command->stopped_by_pitop)
		terminate(command, family);
	/* One that has become another user's cannot be killed, and is not waited for. */
	if (ends_within(command, PATIENCE))
		waitpid(command->pid, &status, WNOHANG);
	command->status =
		WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
	command->pid = 0;
}

void command_free(struct command *command)
{
	command_end(command, &(id_vector){ 0 });
	file_close(&command->gate);
	file_close(&command->ended);
	file_close(&command->output);
}
