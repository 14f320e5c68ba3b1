/*
 * The calls that a stop can leave half done, and the further calls, or rests, that finish them.
 *
 * The kernel does not say why a count is short. So a rest is made only where it cannot wait for
 * anything that the call itself would not have waited for. If the call had ended by itself, as at
 * the end of a file, its rest moves nothing, and the program gets the same count.
 *
 * A seccomp filter may kill for any call that the program does not make itself. So a rest is always
 * the same call on the same files, and in a sandbox it has the same flags too.
 */
#pragma once

#include "sampling/sources/ptrace/tracing/rest.h"

/* What transfer_find_rest() starts from, for a thread with this stack pointer. */
struct rest transfer_prepare_rest(uint64_t sp);

/* Whether its result may be less than it would have been. Costs nothing. */
bool transfer_may_be_partial(const struct call *call);

/* Whether, on its files and with its flags, it goes on to the end unless it is interrupted. */
bool transfer_runs_to_end(struct task_id thread, const struct call *call);

/* Sets up what comes next, with `call->result` done so far. Returns false if nothing is left. */
bool transfer_find_rest(struct task_id thread, const struct call *call, struct rest *rest);

/* Adds what a rest has returned, 0 or more, to the call's result. False if that ends the call. */
bool transfer_add(struct task_id thread, struct call *call, struct rest *rest);

/* Whether the kernel gives each of its parts the whole timeout. */
bool transfer_renews_timeout(struct task_id thread, const struct call *call);

/* The signal that a rest raises with this error, although the whole call would not have; or 0. */
int transfer_stray_signal(struct task_id thread, const struct call *call, int error);

/* Whether the whole call would have left this error in its socket, for the next call to get. */
bool transfer_leaves_error(struct task_id thread, const struct call *call, int error);

/* Whether it sends to that socket or receives from it. */
bool transfer_uses_socket(const struct call *call, int fd);
