#include "support/sampling.h"

#include <criterion/criterion.h>
#include <math.h>

#include "base/file.h"
#include "config/events/perf_open.h"
#include "config/events/tracefs.h"

#define MOST_TRIES 3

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

static bool is_sharp(const char *measure, const char *function, double count)
{
	struct csv functions = report("run.pitop --measure %s", measure);

	return csv_find(functions, "function", function) >= 0 &&
	       fabs(csv_number(functions, "function", function, "total") - count) <= count / 100;
}

void record_exact_sharply(const char *options)
{
	for (int tries = 0; tries < MOST_TRIES; tries++) {
		shell_ok("pitop record -o run.pitop %s -- exact", options);
		if (is_sharp("page-faults", "touch_memory", EXACT_PAGES) &&
		    (!strstr(options, "swi") || is_sharp("syscalls", "make_calls", EXACT_CALLS)))
			return;
	}
}

struct job start_exact(void)
{
	struct job job = job_start("exec exact wait");

	job_await_output(&job, "ready");
	return job;
}
