#include "session/ending.h"

#include <signal.h>

#include "base/text.h"

#define SIGNAL_STATUS 128

char *ending_fact(struct ending ending)
{
	static const char *const words[] = {
		[ENDING_NONE] = "",	    [ENDING_EXIT] = "exit",
		[ENDING_SIGNAL] = "signal", [ENDING_DURATION] = "duration",
		[ENDING_TARGET] = "target", [ENDING_FAILURE] = "failure",
	};

	if (ending.cause == ENDING_EXIT || ending.cause == ENDING_SIGNAL)
		return text_format("%s %d", words[ending.cause], ending.number);
	return text_copy(words[ending.cause]);
}

char *ending_of_process_in_words(struct ending ending)
{
	if (ending.cause == ENDING_EXIT)
		return text_format("exited with status %d", ending.number);
	if (ending.cause == ENDING_SIGNAL)
		return text_format("was ended by signal %d (%s)", ending.number,
				   strsignal(ending.number));
	return text_copy("is still running");
}

int ending_shell_status(struct ending ending)
{
	return ending.cause == ENDING_SIGNAL ? SIGNAL_STATUS + ending.number : ending.number;
}

int ending_pending_signal(void)
{
	static const int stop_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	sigset_t pending;

	sigpending(&pending);
	array_for_each(signal, stop_signals)
		if (sigismember(&pending, *signal))
			return *signal;
	return 0;
}
