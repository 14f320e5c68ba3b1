/* Every fuzz target on its seeds and on damaged copies of them, and random input on the screens. */
#include "fuzz/monkey.h"
#include "support/errors.h"
#include "support/process.h"
#include "support/released.h"
#include "support/settings.h"
#include "ui/app.h"

TestSuite(fuzz, .init = fuzz_prepare);

Test(fuzz, targets_take_their_seeds_whole_cut_and_damaged)
{
	unsigned int random = 1;

	for (const struct fuzz_target *const *target = fuzz_targets; *target; target++) {
		fuzz_seeds seeds = { 0 };

		(*target)->seed(&seeds);
		cr_assert(seeds.count, "%s has no seeds", (*target)->name);
		vector_for_each(seed, &seeds) {
			(*target)->run((struct fuzz_bytes){ seed->items, seed->count });
			(*target)->run((struct fuzz_bytes){ seed->items, seed->count / 2 });
			seed->items[rand_r(&random) % seed->count] ^= 1 << rand_r(&random) % 8;
			(*target)->run((struct fuzz_bytes){ seed->items, seed->count });
		}
		fuzz_seeds_free(&seeds);
	}
}

/* In rounds, each from a fresh start, which also gets out of a dialog that swallows every key. */
static struct monkey_reach play(struct run *run, const struct session_plan *attach, int rounds,
				const char *opening)
{
	struct monkey_reach all = { 0 };
	unsigned int random = 1;

	for (int round = 0; round < rounds; round++) {
		uint8_t actions[80];

		array_for_each(action, actions)
			*action = rand_r(&random) % (rand_r(&random) % 3 ? 128 : 256);
		for (size_t i = 0; round % 2 && opening[i]; i++)
			actions[i] = opening[i];
		struct monkey_reach reach =
			monkey_play(run, attach, (struct fuzz_bytes){ actions, sizeof(actions) });

		all.screens |= reach.screens;
		all.deepest_dialog = MAX(all.deepest_dialog, reach.deepest_dialog);
	}
	return all;
}

Test(fuzz, random_keys_clicks_and_sizes_crash_no_screen_of_a_recording)
{
	AUTO_RUN struct run run;

	run_init(&run);
	assert_ok(run_open(&run, RELEASED_RECORDING, NULL, NULL));
	cr_assert_eq(play(&run, NULL, 60, "3").screens, (1U << SCREEN_PROCESSES) - 1);
	cr_assert_geq(play(&run, NULL, 10, "s\nj\n\n").deepest_dialog, 3);
}

Test(fuzz, nor_of_a_live_session)
{
	char *command[] = { (char *)built_path("tests/programs/steady"), NULL };
	struct settings settings;
	AUTO_RUN struct run run;

	run_init(&run);
	require_right(RIGHT_OWN_PROGRAMS);
	settings_set_defaults(&settings, samplers_options());
	settings.samplers[sampler_named("wait")].enabled = true;
	assert_ok(run_start(&run, &(struct session_plan){ TARGET_COMMAND, .arguments = command,
							  COMMAND_CAPTURED, "auto", &settings }));
	for (uint64_t since = 0; !run.status.samples; run_update(&run))
		cr_assert(keep_waiting(&since));
	cr_assert_geq(__builtin_popcount(play(&run, NULL, 30, "s\n").screens), 5);
	cr_assert(run_has_target(&run));
	assert_ok(session_finish(run.session));
}

Test(fuzz, nor_the_list_of_processes)
{
	AUTO_RUN struct run run;

	run_init(&run);
	cr_assert_eq(
		play(&run, &(struct session_plan){ TARGET_PROCESSES, .backend = "auto" }, 8, "r")
			.screens,
		1U << SCREEN_PROCESSES);
}
