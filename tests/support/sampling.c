#include "support/sampling.h"

#include <criterion/criterion.h>

#include "base/file.h"
#include "os/perf_open.h"
#include "os/tracefs.h"

bool has_tracepoints(void)
{
	struct perf_event_attr attributes = { .type = PERF_TYPE_TRACEPOINT,
					      .sample_period = 1,
					      .sample_type = PERF_SAMPLE_RAW };
	AUTO_CLOSE int tracefs = -1;
	uint64_t id = 0;
	AUTO_ERROR struct error *error =
		tracefs_open("", &tracefs) ?:
					     tracefs_read_id(tracefs, "raw_syscalls:sys_enter", &id);

	attributes.config = id;
	return !error && !perf_open_probe(&attributes, 0);
}

void require_tracepoints(void)
{
	if (!has_tracepoints())
		cr_skip_test("this user may not read the kernel's tracepoints");
}

struct job start_exact(void)
{
	struct job job = job_start("exec exact wait");

	job_await_output(&job, "ready");
	return job;
}
