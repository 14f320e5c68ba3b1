/* On the collecting thread: starts and ends the files that a session is saved in. */
#pragma once

#include "session/session_state.h"

void saving_stop(struct session *session);

/* A start also stops first, so that a saved run has its own first readings. */
void saving_obey(struct session *session, enum sampling_order order);

/* Returns when to look again. */
uint64_t saving_rotate_if_due(struct session *session);
