/* The source of a language's function, where a process of the test's own stands for the runtime. */
#include <criterion/criterion.h>
#include <unistd.h>

#include "base/clock.h"
#include "listing/origin.h"
#include "support/errors.h"
#include "support/made_profile.h"
#include "support/process.h"

static struct made_profile made;
static struct origin origin;
static text_list lines;
static bool is_doubtful;

static void tear_down(void)
{
	text_list_free(&lines);
	origin_close(&origin);
	made_profile_free(&made);
}

TestSuite(script_source, .fini = tear_down);

static void open_origin(uint32_t pid, const char *cgroup, uint64_t started)
{
	char host[256] = "";

	gethostname(host, sizeof(host) - 1);
	made_profile_init(&made);
	recorder_fact(&made.recorder, FACT_HOST, host);
	vector_push(&made.recorder.batch.origins, (struct origin_record){ started });
	made_profile_sample(&made, 0, "app", "main", NS_PER_MS);
	made.recorder.batch.processes.items[0].pid = pid;
	made.recorder.batch.threads.items[0].cgroup = recorder_string(&made.recorder, cgroup);
	made_profile_flush(&made, NS_PER_MS);
	origin_open_script(&origin, &made.profile, 0, "");
}

static void open_running(const char *command)
{
	struct job job = job_start("%s", command);

	job_await_output(&job, "ready");
	open_origin(job.pid, "/", clock_read(CLOCK_REALTIME));
}

static struct error *read_script(const char *path)
{
	text_list_free(&lines);
	return origin_read_script(&origin, path, &lines, &is_doubtful);
}

Test(script_source, is_the_file_in_the_process_s_own_root)
{
	if (shell("unshare -Urm true").status)
		cr_skip_test("this user may make no namespaces");
	const char *path = scratch_write("app/cart.py", "outside\n");

	open_running(
		"exec unshare -Urm sh -c 'mount -t tmpfs none app && echo inside >app/cart.py && "
		"echo ready && exec sleep 600'");
	assert_ok(read_script(path));
	cr_assert_str_eq(lines.items[0], "inside");
}

Test(script_source, of_java_is_under_the_process_s_working_folder)
{
	scratch_write("shop/src/main/java/com/shop/Cart.java", "class Cart {}\n");
	scratch_write("Other.java", "class Other {}\n");
	open_running("cd shop && ln -s ../Other.java . && echo ready && exec sleep 600");
	assert_ok(read_script("com/shop/Cart.java"));
	cr_assert_str_eq(lines.items[0], "class Cart {}");
	cr_assert_not(is_doubtful);
	assert_fails(read_script("Other.java"), "symbolic links");
	assert_fails(read_script("/proc/version"), "not a source file");
}

Test(script_source, is_not_shown_if_it_is_newer_than_the_recording)
{
	const char *path = scratch_write("cart.py", "edited\n");

	shell_ok("touch -d '1 hour' cart.py");
	open_running("echo ready && exec sleep 600");
	assert_fails(read_script(path), "newer than the recording");
}

Test(script_source, is_not_another_user_s_private_file)
{
	const char *path = scratch_write("cart.py", "private\n");

	if (geteuid())
		cr_skip_test("only root can give a file away");
	shell_ok("chmod 600 cart.py && chown %d cart.py", NOBODY);
	open_running("echo ready && exec sleep 600");
	assert_fails(read_script(path), "is private");
}

/* This process started long after that recording, so it only has the same pid. */
Test(script_source, of_a_container_that_is_gone_is_not_the_host_s_file)
{
	open_origin(getpid(),
		    "/docker/0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef",
		    clock_read(CLOCK_REALTIME) - 3600 * NS_PER_SECOND);
	assert_fails(read_script(scratch_write("cart.py", "host\n")), "was in a container");
}
