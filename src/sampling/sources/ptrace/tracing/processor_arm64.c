#include "sampling/sources/ptrace/tracing/processor.h"

#ifdef __aarch64__

#include <elf.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "sampling/sources/ptrace/tracing/calls.h"
#include "sampling/sources/ptrace/tracing/compat_calls.h"

#define SVC_0 0xd4000001
#define NUMBER_REGISTER 8
/* For the length of a stop at a call, the kernel has 0 in it on entering and 1 on leaving. */
#define DIRECTION_REGISTER 7
#define SECCOMP_STOP (SIGTRAP | PTRACE_EVENT_SECCOMP << 8)
#define RESTARTING (-512) /* ERESTARTSYS */

/* A 32-bit program's registers are words of that size. They are kept widened, in `regs`. */
#define FOREIGN_NUMBER 7
#define FOREIGN_DIRECTION 12
#define FOREIGN_SP 13
#define FOREIGN_PC 15
#define FOREIGN_STATUS 16
#define FOREIGN_FIRST_ARGUMENT 17 /* of the last call */
#define FOREIGN_REGISTERS 18
#define STATUS_THUMB 0x20
#define ARM_SVC_0 0xef000000
#define THUMB_SVC_0 0xdf00

static bool transfer(int request, uint32_t tid, int set, void *value, size_t size)
{
	return !ptrace(request, tid, set, &(struct iovec){ value, size });
}

bool processor_read(uint32_t tid, struct processor_state *state)
{
	struct iovec place = { &state->registers, sizeof(state->registers) };
	uint32_t words[FOREIGN_REGISTERS];

	if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &place))
		return false;
	state->foreign = place.iov_len != sizeof(state->registers);
	if (state->foreign) {
		memcpy(words, &state->registers, sizeof(words));
		state->registers = (struct user_regs_struct){ .sp = words[FOREIGN_SP],
							      .pc = words[FOREIGN_PC] };
		for (int i = 0; i < FOREIGN_REGISTERS; i++)
			state->registers.regs[i] = words[i];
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
	uint64_t result = state->registers.regs[0];

	return state->foreign ? (int32_t)result : (int64_t)result;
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

static size_t instruction_size(const struct processor_state *state)
{
	bool thumb = state->foreign && state->registers.regs[FOREIGN_STATUS] & STATUS_THUMB;

	return thumb ? sizeof(uint16_t) : sizeof(uint32_t);
}

static int number_register(const struct processor_state *state)
{
	return state->foreign ? FOREIGN_NUMBER : NUMBER_REGISTER;
}

static int direction_register(const struct processor_state *state)
{
	return state->foreign ? FOREIGN_DIRECTION : DIRECTION_REGISTER;
}

/* The kernel has already moved a call that it will restart back onto its instruction. */
struct call processor_call(uint32_t tid, const struct processor_state *state)
{
	struct call call = { -1, .foreign = state->foreign };
	size_t size = instruction_size(state);
	uint32_t foreign_svc = size == sizeof(uint16_t) ? THUMB_SVC_0 : ARM_SVC_0;
	uint32_t svc = state->foreign ? foreign_svc : SVC_0;
	uint8_t code[2 * sizeof(svc)] = { 0 };

	capture_exactly(tid, state->registers.pc - size, code, 2 * size);
	bool has_returned = !memcmp(code, &svc, size);

	if (!has_returned && memcmp(code + size, &svc, size) != 0)
		return call;
	call.number = call.own_number =
		MAX((int32_t)state->registers.regs[number_register(state)], -1);
	memcpy(call.arguments, state->registers.regs, sizeof(call.arguments));
	call.result = has_returned ? processor_result(state) : RESTARTING;
	if (state->foreign)
		compat_call_translate(tid, &call);
	return call;
}

/*
 * The result has overwritten the first argument. The kernel keeps a copy, but shows it only at the
 * stops before a call, which it tells by their siginfo. /proc would show it if the thread were
 * given the call's number again, but in newer kernels that overwrites the copy too.
 */
static bool read_first_argument(struct task_id thread, struct call *call)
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

bool processor_confirm_call(struct task_id thread, struct processor_state *state, struct call *call)
{
	if (call->number < 0)
		return false;
	/* Rewound by the kernel, it has its first argument back. */
	if (call_is_restarting(call->result) && !call_is_restarting(processor_result(state)))
		state->registers.pc += instruction_size(state);
	else if (state->foreign)
		call->arguments[0] = state->registers.regs[FOREIGN_FIRST_ARGUMENT];
	else
		return read_first_argument(thread, call);
	return true;
}

enum passage processor_passage(uint32_t tid, const struct processor_state *state)
{
	int number = 0;

	if (!state->registers.regs[direction_register(state)])
		return PASSAGE_INTO_CALL;
	transfer(PTRACE_GETREGSET, tid, NT_ARM_SYSTEM_CALL, &number, sizeof(number));
	return number < 0 ? PASSAGE_OUT_OF_HANDLER : PASSAGE_OUT_OF_CALL;
}

/* They may have been read at a stop at a call, where one of them was not the program's. */
static bool write_registers(uint32_t tid, struct user_regs_struct *to)
{
	struct processor_state now;
	uint32_t words[FOREIGN_PC + 1];

	if (!processor_read(tid, &now))
		return false;
	to->regs[direction_register(&now)] = now.registers.regs[direction_register(&now)];
	if (!now.foreign)
		return transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, to, sizeof(*to));
	for (int i = 0; i < FOREIGN_PC; i++)
		words[i] = to->regs[i];
	words[FOREIGN_PC] = to->pc;
	return transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, words, sizeof(words));
}

bool processor_rewind(uint32_t tid, const struct processor_state *state, const struct call *call,
		      UNUSED uint64_t packed)
{
	struct user_regs_struct to = state->registers;

	to.pc -= instruction_size(state);
	to.regs[number_register(state)] = call->own_number;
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
