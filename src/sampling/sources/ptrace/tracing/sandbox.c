#include "sampling/sources/ptrace/tracing/sandbox.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/proc.h"

#ifdef __x86_64__
#define NATIVE_ARCH AUDIT_ARCH_X86_64
#define FOREIGN_ARCH AUDIT_ARCH_I386
#else
#define NATIVE_ARCH AUDIT_ARCH_AARCH64
#define FOREIGN_ARCH AUDIT_ARCH_ARM
#endif
#define FOREIGN_RESTART_CALL 0

bool sandbox_confines(struct task_id thread)
{
	if (!proc_status_number(thread.tid, "Seccomp", 10))
		return false;
	/* Before Linux 5.9 the filters are not counted, and any may be the thread's own. */
	uint64_t filters = proc_status_number(thread.tid, "Seccomp_filters", 10);

	return !filters || filters != proc_status_number(getpid(), "Seccomp_filters", 10);
}

bool sandbox_is_readable(void)
{
	return !geteuid() && !proc_status_number(getpid(), "Seccomp", 10);
}

/* Runs a filter, as far as it looks only at the call's number and architecture. */
static bool filter_allows(const struct sock_filter *rule, uint32_t arch, uint32_t number)
{
	for (uint32_t value = 0;; rule++) {
		switch (rule->code) {
		case BPF_LD | BPF_W | BPF_ABS:
			if (rule->k > offsetof(struct seccomp_data, arch))
				return false;
			value = rule->k == offsetof(struct seccomp_data, nr) ? number : arch;
			break;
		case BPF_JMP | BPF_JA:
			rule += rule->k;
			break;
		case BPF_JMP | BPF_JEQ:
			rule += value == rule->k ? rule->jt : rule->jf;
			break;
		case BPF_JMP | BPF_JGT:
			rule += value > rule->k ? rule->jt : rule->jf;
			break;
		case BPF_JMP | BPF_JGE:
			rule += value >= rule->k ? rule->jt : rule->jf;
			break;
		case BPF_JMP | BPF_JSET:
			rule += value & rule->k ? rule->jt : rule->jf;
			break;
		default:
			return rule->code == BPF_RET && rule->k == SECCOMP_RET_ALLOW;
		}
	}
}

bool sandbox_allows_restart(struct task_id thread, bool foreign)
{
	struct sock_filter rules[BPF_MAXINSNS];

	if (!sandbox_confines(thread))
		return true;
	for (uintptr_t i = 0; ptrace(PTRACE_SECCOMP_GET_FILTER, thread.tid, i, rules) > 0; i++)
		if (!filter_allows(rules, foreign ? FOREIGN_ARCH : NATIVE_ARCH,
				   foreign ? FOREIGN_RESTART_CALL : SYS_restart_syscall))
			return false;
	return errno == ENOENT;
}
