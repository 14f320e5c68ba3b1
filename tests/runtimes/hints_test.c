/* Hints, as made-up runtimes in three processes give and withdraw them. */
#include "runtimes/hints.h"

#include <criterion/criterion.h>

static struct recorder recorder;
static text_list messages;
static struct runtime_host host;
static struct runtime_process processes[3];
static struct runtime_instance instances[3];

static void set_up(void)
{
	recorder_init(&recorder);
	host = (struct runtime_host){ &recorder, &messages };
	for (size_t i = 0; i < ARRAY_SIZE(instances); i++) {
		processes[i] = (struct runtime_process){ 100 + i, .instances = &instances[i] };
		instances[i] = (struct runtime_instance){ .host = &host, .process = &processes[i] };
	}
}

static void tear_down(void)
{
	hint_list_free(&host.hints);
	text_list_free(&messages);
	recorder_free(&recorder);
}

TestSuite(hints, .init = set_up, .fini = tear_down);

static const char *fact(void)
{
	cr_assert(recorder.batch.facts.count);
	return intern_get(&recorder.strings, vector_last(&recorder.batch.facts)->value);
}

Test(hints, are_told_once_for_each_problem_with_a_real_pid)
{
	runtime_hint(&instances[0], "run `tool PID` now");
	runtime_hint(&instances[0], "run `tool PID` now");
	runtime_hint(&instances[1], "run `tool PID` now");
	runtime_hint(&instances[2], "too old");
	cr_assert_eq(messages.count, 2);
	cr_assert_str_eq(messages.items[0], "pid 100: run `tool 100` now");
	cr_assert_str_eq(fact(), "pid 100: run `tool 100` now. pid 102: too old");
}

Test(hints, pass_to_another_process_and_go_away_with_the_last)
{
	runtime_hint(&instances[0], "too old");
	runtime_hint(&instances[1], "too old");
	runtime_withdraw_hint(&instances[0]);
	cr_assert_str_eq(fact(), "pid 101: too old");
	runtime_silence_hints(&processes[1]);
	runtime_hint(&instances[1], "too old");
	cr_assert_str_eq(fact(), "");
}

Test(hints, are_in_each_recording_of_a_series_that_samples_their_process)
{
	runtime_hint(&instances[0], "too old");
	runtime_hint(&instances[1], "too new");
	recorder_free(&recorder);
	recorder_init(&recorder);
	runtime_hint(&instances[1], "too new");
	cr_assert_str_eq(fact(), "pid 101: too new");
	cr_assert_eq(messages.count, 2);
}
