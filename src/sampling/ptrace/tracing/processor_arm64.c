#include "sampling/ptrace/tracing/processor.h"

#ifdef __aarch64__

#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#define SVC_0 0xd4000001
#define NUMBER_REGISTER 8
/* For the length of a stop at a call, the kernel has 0 in it on entering and 1 on leaving. */
#define DIRECTION_REGISTER 7
#define SECCOMP_STOP (SIGTRAP | PTRACE_EVENT_SECCOMP << 8)
#define RESTARTING (-512) /* ERESTARTSYS */
/* A 32-bit program's registers are words of that size. */
#define FOREIGN_SP 13
#define FOREIGN_PC 15

static bool transfer(int request, uint32_t tid, int set, void *value, size_t size)
{
	return !ptrace(request, tid, set, &(struct iovec){ value, size });
}

bool processor_read(uint32_t tid, struct processor_state *state)
{
	struct iovec place = { &state->registers, sizeof(state->registers) };
	uint32_t words[FOREIGN_PC + 1];

	if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &place))
		return false;
	state->foreign = place.iov_len != sizeof(state->registers);
	if (state->foreign) {
		memcpy(words, &state->registers, sizeof(words));
		state->registers = (struct user_regs_struct){ .sp = words[FOREIGN_SP],
							      .pc = words[FOREIGN_PC] };
	}
	return true;
}

uint64_t processor_pc(const struct processor_state *state)
{
	return state->registers.pc;
}

uint64_t processor_sp(const struct processor_state *state)
{
	return state->registers.sp;
}

int64_t processor_result(const struct processor_state *state)
{
	return (int64_t)state->registers.regs[0];
}

uint64_t processor_thread_pointer(uint32_t tid, const struct processor_state *state)
{
	uint64_t pointer = 0;

	if (!state->foreign)
		transfer(PTRACE_GETREGSET, tid, NT_ARM_TLS, &pointer, sizeof(pointer));
	return pointer;
}

enum user_state processor_registers(const struct processor_state *state,
				    struct registers *registers)
{
	memcpy(registers->value, state->registers.regs, sizeof(state->registers.regs));
	registers->value[REGISTER_SP] = state->registers.sp;
	registers->value[REGISTER_PC] = state->registers.pc;
	return state->foreign ? USER_FOREIGN : USER_NATIVE;
}

/* The kernel has already moved a call that it will restart back onto its instruction. */
struct call processor_call(uint32_t tid, const struct processor_state *state)
{
	struct call call = { -1 };
	uint32_t code[2] = { 0 };

	if (!state->foreign)
		capture_exactly(tid, state->registers.pc - sizeof(*code), code, sizeof(code));
	if (code[0] != SVC_0 && code[1] != SVC_0)
		return call;
	call.number = MAX((int32_t)state->registers.regs[NUMBER_REGISTER], -1);
	memcpy(call.arguments, state->registers.regs, sizeof(call.arguments));
	call.result = code[0] == SVC_0 ? processor_result(state) : RESTARTING;
	return call;
}

/*
 * The result has overwritten the first argument. The kernel keeps a copy, but shows it only at the
 * stops before a call, which it tells by their siginfo. /proc would show it if the thread were
 * given the call's number again, but in newer kernels that overwrites the copy too.
 */
bool processor_confirm_call(struct task_id thread, UNUSED const struct processor_state *state,
			    struct call *call)
{
	struct __ptrace_syscall_info shown = { 0 };
	siginfo_t actual, relabelled;

	if (ptrace(PTRACE_GETSIGINFO, thread.tid, 0, &actual))
		return false;
	relabelled = actual;
	relabelled.si_code = SECCOMP_STOP;
	ptrace(PTRACE_SETSIGINFO, thread.tid, 0, &relabelled);
	ptrace(PTRACE_GET_SYSCALL_INFO, thread.tid, sizeof(shown), &shown);
	ptrace(PTRACE_SETSIGINFO, thread.tid, 0, &actual);
	call->arguments[0] = shown.seccomp.args[0];
	return shown.op == PTRACE_SYSCALL_INFO_SECCOMP;
}

enum passage processor_passage(uint32_t tid, const struct processor_state *state)
{
	int number = 0;

	if (!state->foreign && !state->registers.regs[DIRECTION_REGISTER])
		return PASSAGE_INTO_CALL;
	transfer(PTRACE_GETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof(number));
	return number < 0 ? PASSAGE_OUT_OF_HANDLER : PASSAGE_OUT_OF_CALL;
}

/* They may have been read at a stop at a call, where one of them was not the program's. */
static bool write_registers(uint32_t tid, struct user_regs_struct *to)
{
	struct processor_state now;

	if (!processor_read(tid, &now))
		return false;
	to->regs[DIRECTION_REGISTER] = now.registers.regs[DIRECTION_REGISTER];
	return transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, to, sizeof(*to));
}

bool processor_rewind(uint32_t tid, const struct processor_state *state, const struct call *call)
{
	struct user_regs_struct to = state->registers;

	to.pc -= sizeof(uint32_t);
	to.regs[NUMBER_REGISTER] = call->number;
	memcpy(to.regs, call->arguments, sizeof(call->arguments));
	return write_registers(tid, &to);
}

void processor_return(uint32_t tid, const struct processor_state *state, int64_t result)
{
	struct user_regs_struct to = state->registers;

	to.regs[0] = result;
	write_registers(tid, &to);
}

#endif
