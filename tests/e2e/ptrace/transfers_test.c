/* A call that a stop has left half done returns what it returns untraced. */
#include <criterion/criterion.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "e2e/ptrace/tracing.h"

TestSuite(transfers, .init = require_tracing);

/* The untraced run shows that what the program expects is what this kernel does. */
static void check_case(const char *name)
{
	shell_ok("mkdir untraced && cd untraced && unabridged %s", name);
	shell_ok(RECORD_DENIED "-- unabridged %s", name);
}

Test(transfers, from_and_to_endless_devices)
{
	check_case("devices");
}

Test(transfers, between_files_and_up_to_their_ends)
{
	check_case("files");
}

Test(transfers, between_processes_and_full_pipes)
{
	check_case("memory");
}

Test(transfers, of_directory_entries)
{
	check_case("directories");
}

Test(transfers, into_a_pipe)
{
	check_case("pipes");
}

Test(transfers, into_a_socket)
{
	check_case("sends");
}

Test(transfers, from_a_socket)
{
	check_case("receives");
}

Test(transfers, from_a_socket_with_room_for_descriptors)
{
	check_case("control_data");
}

Test(transfers, that_only_peek)
{
	check_case("peeks");
}

Test(transfers, up_to_a_low_water_mark_or_vmin)
{
	check_case("least_counts");
}

Test(transfers, use_only_the_call_and_flags_that_a_sandbox_allows)
{
	check_case("sandboxes");
}

#ifdef __x86_64__
Test(transfers, and_sleeps_need_no_restart_call_in_a_sandbox)
{
	check_case("sandboxed_sleeps");
	/* With no filter of its own, root reads the target's. */
	shell_ok("pitop record --backend ptrace -o open.pitop -- unabridged sandboxed_sleeps");
}
#endif

Test(transfers, leave_a_hangup_to_the_next_call)
{
	check_case("hangups");
}

Test(transfers, of_aio_events)
{
	if (syscall(SYS_io_setup, 1, &(uint64_t){ 0 }))
		cr_skip_test("this kernel has no asynchronous I/O");
	check_case("aio");
}

Test(transfers, of_io_uring_completions)
{
	if (syscall(SYS_io_uring_setup, 1, (uint64_t[16]){ 0 }) < 0)
		cr_skip_test("this user may not use io_uring");
	check_case("ring");
}

Test(transfers, are_completed_after_pitop_has_left)
{
	require_attaching();
	struct job writer = job_start("exec unabridged stalled");

	job_await_output(&writer, "ready");
	struct job recording = start_tracing(scratch_text("-p %d", writer.pid));
	int tracer = tracer_of(writer.pid);

	scratch_write("write", "");
	/* The size that it now asks for is what the pipe has left of its 4 MB. */
	for (uint64_t since = 0; shell("grep -q ' 0x3..000 ' /proc/%d/syscall", writer.pid).status;)
		cr_assert(keep_waiting(&since), "the write is not being completed");
	kill(recording.pid, SIGINT);
	cr_assert_eq(job_wait(&recording).status, 0);
	scratch_write("go", "");
	struct outcome outcome = job_wait(&writer);

	cr_assert_eq(outcome.status, 0, "%s", outcome.err);
	await_ended(scratch_text("%d", tracer));
}
