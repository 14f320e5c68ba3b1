/* How a run or a process ended. A recording has the run's ending as the fact "ending". */
#pragma once

#include "base/common.h"

enum ending_cause {
	ENDING_NONE,	 /* it has not ended, or how is not known */
	ENDING_EXIT,	 /* the command finished by itself */
	ENDING_SIGNAL,	 /* a signal ended the command, or told pitop to stop */
	ENDING_DURATION, /* the time was up */
	ENDING_TARGET,	 /* the processes that pitop had attached to have ended */
	ENDING_FAILURE,	 /* a trouble of pitop's own */
};

struct ending {
	enum ending_cause cause;
	int number; /* the exit status, or the signal */
};

/* The fact's value, such as "exit 0" or "duration". The caller frees it. */
char *ending_fact(struct ending ending);

/* "exited with status 3" or "was ended by signal 9 (Killed)". The caller frees it. */
char *ending_of_process_in_words(struct ending ending);

/* The status as a shell gives it: 128 + N for signal N. */
int ending_shell_status(struct ending ending);

/* A blocked signal that tells pitop to stop and has not been taken yet, or 0. */
int ending_pending_signal(void);
