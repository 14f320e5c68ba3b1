/* Where the settings send a recording that has no -o. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <pty.h>
#include <unistd.h>

#include "base/file.h"
#include "support/report.h"
#include "support/settings.h"

#define TO_PORT "pitop record --set general.output_type=debug_output "

static void need_sampling(void)
{
	require_right(RIGHT_OWN_PROGRAMS);
}

/* A recording that is cut or garbled would open with a warning. */
static void assert_whole(const char *file)
{
	struct outcome outcome = shell("pitop report %s --view summary", file);

	cr_assert(!outcome.status && !strstr(outcome.err, file), "%s", outcome.err);
	cr_assert_str_eq(summary_text(file, "sampler.gpp"), "on");
}

Test(output_settings, prefix_and_location_name_the_file)
{
	need_sampling();
	scratch_write(".config/pitop/settings.ini",
		      "[general]\nfile_prefix=run_#_of_#\nsave_file_location=deep/down\n");
	scratch_write("deep/down/run_2_of_#.pitop", "taken");
	shell_ok("pitop record -- true && pitop record -- true");
	cr_assert_str_eq(shell_ok("ls deep/down"),
			 "run_1_of_#.pitop\nrun_2_of_#.pitop\nrun_3_of_#.pitop\n");
	cr_assert_str_eq(scratch_read(scratch_path("deep/down/run_2_of_#.pitop"), NULL), "taken");
	assert_whole("deep/down/run_3_of_#.pitop");
}

Test(output_settings, debug_output_goes_to_standard_output_or_a_fifo)
{
	need_sampling();
	assert_refused(shell(TO_PORT "-- echo hello >piped"), 0, "hello");
	assert_whole("piped");
	shell_ok("mkfifo port; cat port >received & " TO_PORT
		 "--set general.debug_port=port -- true && wait");
	assert_whole("received");
	cr_assert_str_eq(shell_ok("ls"), "piped\nport\nreceived\n");
	assert_refused(shell(TO_PORT "--set general.debug_port=piped -- true"), 1, "overwritten");
	assert_refused(shell(TO_PORT "--set general.debug_port=/dev/pts/absent -- true"), 1,
		       "debug_port");
}

Test(output_settings, a_serial_port_carries_every_byte_and_keeps_its_settings)
{
	AUTO_CLOSE int far_end = -1, port = -1;
	AUTO_VECTOR VECTOR(char) received = { 0 };
	struct termios after;

	need_sampling();
	cr_assert_eq(openpty(&far_end, &port, NULL, NULL, NULL), 0);
	/* The marker follows the recording down the line, so that its end is known. */
	struct job job =
		job_start(TO_PORT "--set general.debug_port=%s -- true; printf THE-END >%s",
			  ttyname(port), ttyname(port));

	while (received.count < 7 ||
	       memcmp(received.items + received.count - 7, "THE-END", 7) != 0) {
		char byte;

		cr_assert_eq(read(far_end, &byte, 1), 1);
		vector_push(&received, byte);
	}
	job_wait(&job);
	scratch_write_bytes("received", received.items, received.count - 7);
	assert_whole("received");
	cr_assert(!tcgetattr(port, &after) && after.c_oflag & OPOST);
}
