/* The back ends, and what this user may see through them. */
#include <inttypes.h>
#include <linux/capability.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "doctor/checkup.h"
#include "sampling/backend.h"
#include "sampling/sources/bpf/samples.h"
#include "sampling/sources/ptrace/refusal.h"

#define BACK_ENDS "Back ends"
#define RIGHTS "Rights"
#define SYSCTL "To allow it: sudo sysctl "

/* Of pitop's own CPU time: a hundred times what the slowest timer needs. */
#define SAMPLE_PATIENCE (400 * NS_PER_MS)

/* With room for fewer, a busy machine loses samples between two visits to the buffer. */
#define ENOUGH_SAMPLES 16

/* The highest kernel.perf_event_paranoid that allows each to an ordinary user. */
#define PARANOID_FOR_OWN_PROGRAMS 2
#define PARANOID_FOR_KERNEL 1

static const struct perf_event_attr timer = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_CPU_CLOCK,
					      .sample_period = NS_PER_MS };

static bool gives_a_sample(struct source *source)
{
	uint64_t deadline = clock_read(CLOCK_THREAD_CPUTIME_ID) + SAMPLE_PATIENCE;

	while (clock_read(CLOCK_THREAD_CPUTIME_ID) < deadline)
		for (int turn = 0; turn < 1000; turn++)
			if (source->operations->refresh(source) != TIME_NEVER)
				return true;
	return false;
}

static struct error *try_timer(const struct backend *backend, const struct target *target,
			       bool *sees_kernel)
{
	struct sample_request request = { timer };
	struct source *source;

	TRY(backend->open_samples(target, &request, &source));
	bool sampled = gives_a_sample(source);

	*sees_kernel = !source->user_only;
	source->operations->close(source);
	if (!sampled)
		return error_new("%s accepts a timer, but it gives no samples here",
				 backend->means);
	return NULL;
}

static struct error *try_sampling(const char *name, enum target_kind kind, bool *sees_kernel)
{
	uint32_t self = getpid();
	struct target target = { kind, { &self, kind == TARGET_PROCESSES } };
	const struct backend *backend;

	TRY(backend_choose(name, &backend));
	if (backend->attach)
		TRY(backend->attach(&target));
	struct error *error = try_timer(backend, &target, sees_kernel);

	backend_detach(backend, &target);
	return error;
}

/* -1, which restricts nothing, where the setting cannot be read. */
static int64_t kernel_setting(const char *name)
{
	int64_t value;

	return file_read_number(&value, "/proc/sys/kernel/%s", name) ? value : -1;
}

static void add_result(finding_list *findings, const char *area, const char *subject,
		       const struct error *error, const char *success)
{
	finding_add(findings, area, subject, error ? VERDICT_FAILS : VERDICT_WORKS, "%s",
		    error ? error->message : success);
}

static void check_kernel_time(finding_list *findings, bool sees_kernel)
{
	const char *subject = "kernel time";
	int64_t paranoid = kernel_setting("perf_event_paranoid");

	if (sees_kernel)
		finding_add(findings, RIGHTS, subject, VERDICT_WORKS,
			    "time in system calls and page faults is sampled too");
	else if (geteuid() && paranoid > PARANOID_FOR_KERNEL)
		finding_add(findings, RIGHTS, subject, VERDICT_FAILS,
			    "no permission to sample the kernel: kernel.perf_event_paranoid is "
			    "%" PRId64 "\n" SYSCTL "kernel.perf_event_paranoid=%d",
			    paranoid, PARANOID_FOR_KERNEL);
	else
		finding_add(findings, RIGHTS, subject, VERDICT_FAILS,
			    "a container or a security policy forbids sampling the kernel\n"
			    "To allow it, start the container with: --cap-add PERFMON");
}

/* The list is always readable, but shows zeros to those who may not know the addresses. */
static bool kernel_addresses_are_shown(FILE *list)
{
	char line[1024], *rest;

	while (fgets(line, sizeof(line), list)) {
		uint64_t address = strtoull(line, &rest, 16);

		if (text_starts_with(rest, " T "))
			return address;
	}
	return false;
}

static const char *kernel_symbols_fix(int64_t restriction)
{
	if (geteuid())
		return restriction ? SYSCTL "kernel.kptr_restrict=0 kernel.perf_event_paranoid=1" :
				     SYSCTL "kernel.perf_event_paranoid=1";
	if (restriction > 1)
		return SYSCTL "kernel.kptr_restrict=1";
	return "To allow it, start the container with: --cap-add SYSLOG";
}

static void check_kernel_symbols(finding_list *findings)
{
	const char *subject = "kernel symbols";
	int64_t restriction = kernel_setting("kptr_restrict");
	FILE *list = fopen("/proc/kallsyms", "re");

	if (!list) {
		finding_add(findings, RIGHTS, subject, VERDICT_FAILS,
			    "cannot read /proc/kallsyms (%m): the kernel was built without "
			    "CONFIG_KALLSYMS, or a sandbox hides it");
		return;
	}
	if (kernel_addresses_are_shown(list))
		finding_add(findings, RIGHTS, subject, VERDICT_WORKS,
			    "/proc/kallsyms names the kernel's functions");
	else
		finding_add(findings, RIGHTS, subject, VERDICT_FAILS,
			    "/proc/kallsyms hides its addresses: kernel.kptr_restrict is %" PRId64
			    " and kernel.perf_event_paranoid is %" PRId64 "\n%s",
			    restriction, kernel_setting("perf_event_paranoid"),
			    kernel_symbols_fix(restriction));
	fclose(list);
}

static bool may_lock_any_amount(const struct rlimit *limit)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_capget, &header, sets);
	return sets[0].effective & CAP_TO_MASK(CAP_IPC_LOCK) || limit->rlim_cur == RLIM_INFINITY ||
	       kernel_setting("perf_event_paranoid") < 0;
}

static void check_locked_memory(finding_list *findings, const struct settings *settings)
{
	const char *subject = "locked memory";
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (may_lock_any_amount(&limit)) {
		finding_add(findings, RIGHTS, subject, VERDICT_WORKS,
			    "no limit on the buffers for samples");
		return;
	}
	int64_t allowance_kb = kernel_setting("perf_event_mlock_kb");
	uint64_t each_kb =
		MAX(allowance_kb, 0) + limit.rlim_cur / 1024 / sysconf(_SC_NPROCESSORS_ONLN);
	/* A buffer is a power of two in size, and other buffers share the allowance. */
	bool enough =
		each_kb / 2 >= ENOUGH_SAMPLES * settings_number(settings, "gfc.stack_copy_kb");

	finding_add(findings, RIGHTS, subject, enough ? VERDICT_WORKS : VERDICT_LIMITED,
		    "%s kB of buffers for each CPU%s", text_grouped(each_kb).text,
		    enough ? "" :
			     ", so a busy machine may lose samples\n"
			     "To allow more: sudo sysctl kernel.perf_event_mlock_kb=8192");
}

/* A refusal that no setting of the kernel explains stands for every other right as well. */
static void check_reach(finding_list *findings, const struct error *own_error, bool sees_kernel,
			bool can_trace)
{
	bool by_setting =
		geteuid() && kernel_setting("perf_event_paranoid") > PARANOID_FOR_OWN_PROGRAMS;

	AUTO_ERROR struct error *attach_error = refusal_of_attaching();

	if (own_error && can_trace && attach_error)
		finding_add(findings, RIGHTS, "own programs", VERDICT_LIMITED, "%s",
			    attach_error->message);
	else
		add_result(findings, RIGHTS, "own programs", can_trace ? NULL : own_error,
			   "pitop -- COMMAND, pitop -p PID");
	if (own_error && !by_setting) {
		add_result(findings, RIGHTS, "kernel time", own_error, NULL);
		add_result(findings, RIGHTS, "whole system", own_error, NULL);
		return;
	}
	check_kernel_time(findings, sees_kernel);
	AUTO_ERROR struct error *system_error = try_sampling("perf", TARGET_SYSTEM, &sees_kernel);

	add_result(findings, RIGHTS, "whole system", system_error, "pitop -a");
}

static void check_module(finding_list *findings, const struct error *perf_error)
{
	bool sees_kernel;
	AUTO_ERROR struct error *error = try_sampling("module", TARGET_PROCESSES, &sees_kernel);

	if (!error && perf_error)
		error = error_new("it needs perf_event_open beside it: %s", perf_error->message);
	add_result(findings, BACK_ENDS, "module", error, "the kernel module gave a sample");
}

static void check_bpf(finding_list *findings)
{
	uint32_t self = getpid();
	struct target target = { TARGET_PROCESSES, { &self, 1 } };
	struct sample_request request = { timer, .stack_bytes = 1024 };
	struct source *source;
	AUTO_ERROR struct error *error = bpf_samples_open(&target, &request, &source);

	if (!error) {
		error = gives_a_sample(source) ? NULL :
						 error_new("the BPF program gives no samples here");
		source->operations->close(source);
	}
	if (error)
		finding_add(findings, BACK_ENDS, "perf with BPF", VERDICT_LIMITED,
			    "%.*s; so perf samples short threads only with -a, and copies at most "
			    "63 kB of a stack",
			    (int)strcspn(error->message, "\n"), error->message);
	else
		finding_add(findings, BACK_ENDS, "perf with BPF", VERDICT_WORKS,
			    "short threads are sampled, and up to 1 MB of a stack is copied");
}

/* Returns whether it works. */
static bool check_ptrace(finding_list *findings, const struct error *perf_error)
{
	bool sees_kernel;
	AUTO_ERROR struct error *error = try_sampling("ptrace", TARGET_PROCESSES, &sees_kernel);

	add_result(findings, BACK_ENDS, "ptrace", error,
		   perf_error ?
			   "ptrace gave a sample, and is used because perf_event_open is "
			   "denied; it sees no kernel frames, and little of very short processes" :
			   "ptrace gave a sample; it is used where perf_event_open is denied");
	return !error;
}

bool checkup_rights(finding_list *findings, const struct settings *settings)
{
	bool sees_kernel = false;
	AUTO_ERROR struct error *error = try_sampling("perf", TARGET_PROCESSES, &sees_kernel);

	check_module(findings, error);
	add_result(findings, BACK_ENDS, "perf", error, "perf_event_open gave a sample");
	if (!error)
		check_bpf(findings);
	bool can_trace = check_ptrace(findings, error);

	if (error && prctl(PR_GET_SECCOMP) > 0)
		finding_add(findings, RIGHTS, "system calls", VERDICT_LIMITED,
			    "pitop runs under a seccomp filter, which must allow perf_event_open\n"
			    "In a systemd unit, add: SystemCallFilter=perf_event_open");
	check_reach(findings, error, sees_kernel, can_trace);
	check_kernel_symbols(findings);
	check_locked_memory(findings, settings);
	return !error || can_trace;
}
