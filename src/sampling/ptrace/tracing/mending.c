#include "sampling/ptrace/tracing/mending.h"

#include <errno.h>

#include "base/clock.h"
#include "sampling/ptrace/tracing/calls.h"

bool mending_may_be_needed(const struct call *call)
{
	return call->result == -EINTR ? call_can_be_repeated(call) : call_may_be_partial(call);
}

/* The program's call returns the bytes that were moved, or if there are none this result. */
static void finish(struct mending *mending, struct task_id thread, int64_t result)
{
	processor_return(thread.tid, &mending->saved,
			 mending->done ? (int64_t)mending->done : result);
	mending->phase = MENDING_NONE;
	mending->done = 0;
}

static void go_on(struct mending *mending, struct task_id thread)
{
	struct call next = mending->call;

	if (clock_now() >= mending->deadline)
		finish(mending, thread, call_timeout_result(&mending->call));
	else if (mending->done && !call_find_rest(thread, &mending->call, mending->done, &next))
		finish(mending, thread, 0);
	else if (processor_rewind(thread.tid, &mending->saved, &next))
		mending->phase = MENDING_REWOUND;
	else
		finish(mending, thread, -EINTR);
}

void mending_begin(struct mending *mending, struct task_id thread,
		   const struct processor_state *state, struct call call, uint64_t start)
{
	struct call rest;

	if (!PROCESSOR_TELLS_CALLS && processor_sp(state) == mending->handled_sp &&
	    processor_pc(state) == mending->handled_pc) {
		mending->handled_pc = 0;
		return;
	}
	if (!processor_confirm_call(thread, state, &call))
		return;
	if (call.result > 0 &&
	    !(call_find_rest(thread, &call, call.result, &rest) && call_moves_all(thread, &call)))
		return;
	uint64_t timeout = TIME_NEVER;

	call_find_timeout(thread, &call, &timeout);
	mending->call = call;
	mending->saved = *state;
	mending->done = MAX(call.result, 0);
	mending->deadline = start + MIN(timeout, TIME_NEVER - start);
	go_on(mending, thread);
}

void mending_pass_call(struct mending *mending, struct task_id thread,
		       const struct processor_state *state, bool hurried)
{
	if (mending->phase != MENDING_IN_CALL) {
		mending->phase = mending->phase ? MENDING_IN_CALL : MENDING_NONE;
		return;
	}
	int64_t result = processor_result(state);
	bool cut_short = result == -EINTR || (mending->done && call_is_restarting(result));

	if (result > 0 && !mending->done) {
		struct call call = mending->call;
		uint64_t deadline = mending->deadline;

		/* The repeated call may itself have been stopped half-way. */
		mending->phase = MENDING_NONE;
		call.result = result;
		if (!hurried && call_may_be_partial(&call))
			mending_begin(mending, thread, state, call, clock_now());
		mending->deadline = MIN(mending->deadline, deadline);
	} else if (result > 0 || cut_short) {
		mending->done += MAX(result, 0);
		if (hurried && mending->done)
			finish(mending, thread, 0);
		else
			go_on(mending, thread);
	} else if (mending->done) {
		finish(mending, thread, result);
	} else {
		mending->phase = MENDING_NONE;
	}
}

void mending_give_way(struct mending *mending, struct task_id thread,
		      const struct processor_state *state)
{
	if (mending->phase)
		state = &mending->saved;
	mending->handled_sp = processor_sp(state);
	mending->handled_pc = processor_pc(state);
	if (mending->phase)
		finish(mending, thread, -EINTR);
}
