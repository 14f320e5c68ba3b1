#include <criterion/criterion.h>

#include "profile/store.h"
#include "session/run.h"

/* A thread's record has 20 bytes, so 52,429 of them fill a megabyte. */
Test(run, warns_once_when_what_cannot_be_folded_fills_half_of_its_history)
{
	AUTO_RUN struct run run;

	run_init(&run);
	run.status.phase = SESSION_PROFILING;
	run_limit_history(&run, 2);
	vector_extend(&run.profile->threads, 48000, 0);
	run_update(&run);
	cr_assert_eq(run.messages.count, 0);
	vector_extend(&run.profile->threads, 53000, 0);
	run_update(&run);
	run_update(&run);
	cr_assert_eq(run.messages.count, 1);
	cr_assert(strstr(run.messages.items[0], "will outgrow general.history_mb (2 MB)"));
}
