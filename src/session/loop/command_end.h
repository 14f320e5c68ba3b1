/* On the collecting thread: sees a launched command to its end, once the recording is over. */
#pragma once

#include "session/session_state.h"

/*
 * Waits for the command, asks it to end or kills it, as the run's ending and the caller's requests
 * say. Then reaps it, and puts how it ended in the session's status.
 */
void command_end_await(struct session *session, enum ending_cause cause);
