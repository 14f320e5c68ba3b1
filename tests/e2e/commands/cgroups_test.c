/* Cgroups as a group, a filter and a target, with cgroups that the test makes below its own. */
#include <criterion/criterion.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "support/report.h"
#include "support/terminal.h"
#include "support/truth.h"

#define CONTAINER "docker-0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef.scope"

/* How late a move to another cgroup may be noticed: the manual says about 32 samples. */
#define MOVE_MS 33

/* The cgroup that holds the test's two, as a path and as a folder. */
static char parent_path[1024], parent_folder[2048];

static void remove_cgroups(void)
{
	AUTO_FREE char *service = text_format("%s/web.service", parent_folder);
	AUTO_FREE char *container = text_format("%s/" CONTAINER, parent_folder);
	AUTO_FREE char *inner = text_format("%s/inner", service);

	rmdir(inner);
	rmdir(service);
	rmdir(container);
	rmdir(parent_folder);
}

static void make_cgroups(void)
{
	const char *listed = scratch_keep(file_read_text("/proc/self/cgroup"));
	const char *line = listed ? strstr(listed, "0::/") : NULL;
	const char *mount = access("/sys/fs/cgroup/unified", F_OK) ? "/sys/fs/cgroup" :
								     "/sys/fs/cgroup/unified";
	const char *own = line ? scratch_text("%.*s", (int)strcspn(line + 3, "\n"), line + 3) : "";
	const char *own_folder = scratch_text("%s%s", mount, own);

	snprintf(parent_path, sizeof(parent_path), "%s/pitop-test-%d",
		 strcmp(own, "/") != 0 ? own : "", getpid());
	snprintf(parent_folder, sizeof(parent_folder), "%s%s", mount, parent_path);
	if (!line || access(scratch_text("%s/cgroup.procs", own_folder), W_OK) ||
	    mkdir(parent_folder, 0755))
		cr_skip_test("this user may not make cgroups");
	/* Before any command runs, so that the commands are ended first. */
	atexit(remove_cgroups);
	cr_assert(!mkdir(scratch_text("%s/web.service", parent_folder), 0755));
	cr_assert(!mkdir(scratch_text("%s/" CONTAINER, parent_folder), 0755));
}

/* 300 ms in the service, most of it in a child, and then 600 ms in the container. */
static const char *workload(void)
{
	return scratch_text("workers %s/web.service/cgroup.procs 200 +100 %s/" CONTAINER
			    "/cgroup.procs +600",
			    parent_folder, parent_folder);
}

static void assert_cpu_ms(const char *filter, double expected)
{
	assert_near(csv_sum(report("run.pitop %s", filter), "self"), expected,
		    ADDS_UP_MS + MOVE_MS + spin_tolerance(expected));
}

Test(cgroups, divide_and_filter_the_load)
{
	require_right(RIGHT_OWN_PROGRAMS);
	make_cgroups();
	shell_ok("pitop record -o run.pitop -- %s", workload());
	struct csv groups = report("run.pitop --view threads --group cgroup");

	cr_assert_str_eq(csv_cell(groups, 0, "unit"), "0123456789ab", "%s", groups.text);
	cr_assert_str_eq(csv_cell(groups, 1, "unit"), "web.service");
	cr_assert_str_eq(csv_cell(groups, 1, "cgroup"),
			 scratch_text("%s/web.service", parent_path));
	assert_cpu_ms("--cgroup web", 300);
	assert_cpu_ms("--cgroup 0123456789ab", 600);
	assert_cpu_ms(scratch_text("--cgroup %s", parent_path), 900);
	cr_assert(strstr(shell_ok("pitop export run.pitop --format pprof -o - | gunzip | "
				  "tr -d '\\0'"),
			 "/web.service"));
	assert_near(csv_sum(csv_parse(shell_ok(
				    "pitop diff run.pitop run.pitop --format csv --cgroup web")),
			    "after"),
		    csv_sum(report("run.pitop --cgroup web"), "self"), 0.1);
	assert_refused(shell("pitop report run.pitop --cgroup mail"), 1, "--group cgroup");
	terminal_start(80, 24, "pitop run.pitop");
	terminal_await("Whole run");
	terminal_keys("g g g g");
	terminal_await("Threads by cgroup");
	terminal_await(" web.service");
	terminal_await(" 0123456789ab");
}

Test(cgroups, a_target_takes_members_that_come_later_and_nothing_else)
{
	require_right(RIGHT_SYSTEM);
	make_cgroups();
	struct job recording =
		job_start("exec pitop record -o run.pitop --cgroup %s/web.service", parent_path);

	await_report(&recording, "run.pitop --measure cpu");
	shell_ok("%s", workload());
	shell_ok("kill -INT %d", recording.pid);
	job_wait(&recording);
	struct csv groups = report("run.pitop --view threads --group cgroup");

	cr_assert_eq(groups.row_count, 1, "%s", groups.text);
	cr_assert_str_eq(csv_cell(groups, 0, "unit"), "web.service");
	assert_cpu_ms("", 300);
	assert_refused(shell("pitop record -o no.pitop --cgroup %s/wbe.service", parent_path), 1,
		       "did you mean");
}

/*
 * While pitop is stopped nothing empties its rings, so the stacks of a busy stranger would fill
 * them several times over, and be counted as lost. Then the service starts anew, in a new cgroup.
 */
static void check_no_other_stack_is_copied(const char *pitop)
{
	require_right(RIGHT_SYSTEM);
	make_cgroups();
	const char *service = scratch_text("%s/web.service", parent_folder);
	struct job recording =
		job_start("exec %s -o run.pitop --cgroup %s/web.service", pitop, parent_path);

	await_report(&recording, "run.pitop --measure cpu");
	kill(recording.pid, SIGSTOP);
	shell_ok("tall 48 1 300");
	kill(recording.pid, SIGCONT);
	shell_ok("workers %s/cgroup.procs +200", service);
	shell_ok("rmdir %s && mkdir -p %s/inner", service, service);
	shell_ok("workers %s/inner/cgroup.procs +300", service);
	kill(recording.pid, SIGINT);
	job_wait(&recording);
	assert_near(summary_number("run.pitop", "lost"), 0, 0);
	assert_cpu_ms("", 500);
	assert_cpu_ms("--cgroup inner --under work", 300);
}

Test(cgroups, with_the_best_back_end_no_other_stack_is_copied)
{
	check_no_other_stack_is_copied("pitop record");
}

Test(cgroups, with_perf_no_other_stack_is_copied)
{
	check_no_other_stack_is_copied("pitop record --backend perf");
}

Test(cgroups, without_bpf_no_other_stack_is_copied)
{
	if (!access("/sys/fs/cgroup/perf_event/tasks", F_OK))
		cr_skip_test("perf's controller is not in the unified hierarchy");
	check_no_other_stack_is_copied("without_bpf pitop record --backend perf");
}
