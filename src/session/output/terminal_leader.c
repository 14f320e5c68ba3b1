#include "session/output/terminal_leader.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

#define PROCESS_NAME "terminal-leader"
#define LOOK_PERIOD_US 250000

/* Every signal is blocked, so neither the terminal nor a signal to pitop's name can end it. */
static _Noreturn void lead(int terminal, int command)
{
	AUTO_VECTOR id_vector fds = { 0 };

	prctl(PR_SET_NAME, PROCESS_NAME, 0, 0, 0);
	file_list_numbers(&fds, "/proc/self/fd");
	vector_for_each(fd, &fds)
		if ((int)*fd != terminal)
			close((int)*fd);
	UNUSED int ignored = chdir("/");

	int ended = (int)syscall(SYS_pidfd_open, command, 0);

	if (ended >= 0)
		poll(&(struct pollfd){ ended, POLLIN }, 1, -1);
	/* Before Linux 5.3. */
	while (ended < 0 && !kill(command, 0))
		usleep(LOOK_PERIOD_US);
	/* The hangup at a leader's exit goes to the group that has the terminal. */
	tcsetpgrp(terminal, getpid());
	_exit(0);
}

void terminal_leader_stay(int terminal)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	ioctl(terminal, TIOCSCTTY, 0);
	int command = (int)syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);

	if (command < 0)
		_exit(EXIT_FAILURE);
	if (command)
		lead(terminal, command);
	setpgid(0, 0);
	tcsetpgrp(terminal, getpid());
}
