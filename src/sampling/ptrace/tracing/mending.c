#include "sampling/ptrace/tracing/mending.h"

#include <errno.h>

#include "base/clock.h"
#include "sampling/ptrace/tracing/calls.h"

#define MOST_STOPS_IN_HANDLER 256

bool mending_follows_calls(const struct mending *mending)
{
	const struct call_watch *watch = &mending->watch;

	return mending->phase || watch->settled || watch->in_call || watch->handlers;
}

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
	mending->watch.settled = !PROCESSOR_TELLS_CALLS;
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

	if (mending->watch.settled || !processor_confirm_call(thread, state, &call))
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

static void leave_call(struct mending *mending, struct task_id thread,
		       const struct processor_state *state, bool hurried)
{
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

static void watch_passage(struct call_watch *watch, enum passage passage)
{
	watch->in_call = passage == PASSAGE_INTO_CALL;
	watch->settled = passage == PASSAGE_OUT_OF_HANDLER;
	if (watch->handlers && !--watch->stops_left)
		watch->handlers = 0;
	if (watch->handlers && passage == PASSAGE_OUT_OF_HANDLER)
		watch->handlers--;
}

bool mending_pass_call(struct mending *mending, struct task_id thread,
		       const struct processor_state *state, bool hurried)
{
	if (!PROCESSOR_TELLS_CALLS)
		watch_passage(&mending->watch, processor_passage(thread.tid, state));
	if (!mending->phase)
		return !PROCESSOR_TELLS_CALLS && !mending->watch.in_call;
	if (mending->phase == MENDING_REWOUND)
		mending->phase = MENDING_IN_CALL;
	else
		leave_call(mending, thread, state, hurried);
	return false;
}

/* A call that the kernel would restart can fail with EINTR because of the handler. */
bool mending_minds_handler(const struct mending *mending, const struct call *call)
{
	return mending_follows_calls(mending) || mending_may_be_needed(call) ||
	       (!PROCESSOR_TELLS_CALLS && call_is_restarting(call->result) &&
		call_can_be_repeated(call));
}

void mending_give_way(struct mending *mending, struct task_id thread, bool to_handler)
{
	if (mending->phase)
		finish(mending, thread, -EINTR);
	if (PROCESSOR_TELLS_CALLS)
		return;
	mending->watch.settled = true;
	mending->watch.handlers += to_handler;
	mending->watch.stops_left = MOST_STOPS_IN_HANDLER;
}
