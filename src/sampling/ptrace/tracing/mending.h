/*
 * A stop cuts some system calls short, as a signal would: they fail with EINTR, or move only part
 * of their bytes. Mending has the thread make the call again, or the rest of it, and follows it
 * to the end, so that the program sees what it would have seen untraced. A timeout keeps its first
 * deadline: the tracing process wakes the thread then, and the call's result says "timed out".
 */
#pragma once

#include "sampling/ptrace/tracing/processor.h"

enum mending_phase {
	MENDING_NONE,
	MENDING_REWOUND, /* the thread is about to make the call */
	MENDING_IN_CALL,
};

/* While there is a phase, the thread must be resumed with PTRACE_SYSCALL. */
struct mending {
	enum mending_phase phase;
	struct call call;	      /* the program's own */
	struct processor_state saved; /* on its return */
	uint64_t done;	   /* bytes so far; if any, the registers are not the program's */
	uint64_t deadline; /* or TIME_NEVER */
	/* Where a handler last cut a call short. A return from it can look like that call's. */
	uint64_t handled_sp, handled_pc;
};

/* A first look, which costs nothing. */
bool mending_may_be_needed(const struct call *call);

/* At a stop on the way back from the call, which began at `start`. May find nothing to do. */
void mending_begin(struct mending *mending, struct task_id thread,
		   const struct processor_state *state, struct call call, uint64_t start);

/* At the stops on entering and leaving the call. If `hurried`, what was moved so far must do. */
void mending_pass_call(struct mending *mending, struct task_id thread,
		       const struct processor_state *state, bool hurried);

/* Something has come that ends the call for an untraced thread too. */
void mending_give_way(struct mending *mending, struct task_id thread,
		      const struct processor_state *state);
