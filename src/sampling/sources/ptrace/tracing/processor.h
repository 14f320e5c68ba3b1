/* The registers of a stopped thread, and how each kind of processor makes a system call. */
#pragma once

#include <sys/user.h>

#include "sampling/sources/ptrace/capture.h"

/* arm64's kernel forgets at a stop that there was a call, which only the code then shows. */
#ifdef __x86_64__
#define PROCESSOR_TELLS_CALLS true
#else
#define PROCESSOR_TELLS_CALLS false
#endif

struct processor_state {
	struct user_regs_struct registers;
	bool foreign; /* a 32-bit program's */
};

/* Returns false if the thread is no longer stopped, which means that it was killed. */
bool processor_read(uint32_t tid, struct processor_state *state);

uint64_t processor_pc(const struct processor_state *state);
uint64_t processor_sp(const struct processor_state *state);
int64_t processor_result(const struct processor_state *state);
uint64_t processor_thread_pointer(uint32_t tid, const struct processor_state *state);
enum user_state processor_registers(const struct processor_state *state,
				    struct registers *registers);

/* The call that it is in or on its way back from, if any. The first argument may be missing. */
struct call processor_call(uint32_t tid, const struct processor_state *state);

/*
 * Completes the call, and makes the state that of its return even if the kernel is about to restart
 * it. Returns whether it was made in a way that can be repeated.
 */
bool processor_confirm_call(struct task_id thread, struct processor_state *state,
			    struct call *call);

enum passage {
	PASSAGE_INTO_CALL,
	PASSAGE_OUT_OF_CALL,
	PASSAGE_OUT_OF_HANDLER, /* out of sigreturn, with the registers of what was interrupted */
};

/* At one of the stops that PTRACE_SYSCALL causes. */
enum passage processor_passage(uint32_t tid, const struct processor_state *state);

/*
 * Given its state after a call, these have the thread make another there, or return this. For a
 * socketcall(), `packed` is where the arguments are, or 0 if they are still the program's.
 */
bool processor_rewind(uint32_t tid, const struct processor_state *state, const struct call *call,
		      uint64_t packed);
void processor_return(uint32_t tid, const struct processor_state *state, int64_t result);
