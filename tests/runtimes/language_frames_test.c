/* A program that makes new functions without end cannot fill pitop's memory. */
#include <criterion/criterion.h>

#include "runtimes/language_frames.h"

static uint32_t frame_of_numbered(struct runtime_instance *process, int number)
{
	AUTO_FREE char *name = text_format("%01000d", number);

	return runtime_frame(
		process, runtime_function(process, &(struct language_function){ name, "made.py" }),
		1);
}

Test(language_frames, past_its_share_of_names_a_process_alone_has_unnamed_frames)
{
	struct recorder recorder;
	struct runtime_host host = { &recorder };
	struct runtime python = { .language = LANGUAGE_PYTHON };
	struct runtime_instance prolific = { &python, &host }, neighbour = prolific;

	recorder_init(&recorder);
	uint32_t unnamed = runtime_unnamed_frame(&prolific);
	int named = 0;

	for (int i = 0; i < 40000; i++)
		named += frame_of_numbered(&prolific, i) != unnamed;
	/* The limit is 16 MiB, and each name has 1,000 bytes. */
	cr_assert(named > 14000 && named < 16778, "%d", named);
	cr_assert_neq(frame_of_numbered(&neighbour, -1), unnamed);
	recorder_free(&recorder);
}
