/* What is asked of the back end for a hardware event, which this machine need not have. */
#include <criterion/criterion.h>

#include "base/machine.h"
#include "sampling/samplers/common/event_sampling.h"
#include "support/errors.h"
#include "support/fake_host.h"

struct outcome_of_start {
	struct perf_event_attr trigger;
	const char *note, *how;
};

static struct perf_event_attr asked_trigger;

static struct error *note_request(UNUSED const struct target *target,
				  const struct sample_request *request, struct source **source)
{
	asked_trigger = request->trigger;
	*source = NULL;
	return NULL;
}

static struct outcome_of_start start_on_cycles(unsigned int precise, bool stacks, uint64_t period)
{
	static const struct backend backend = { .open_samples = note_request };
	struct trace_point_encoding cycles = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES };
	struct trace_point point = { "cycles", .encodings = { &cycles, 1 }, .precise = precise };
	struct fake_host *fake = fake_host_new("pec", "");
	struct sampler sampler = { &fake->host };
	char *how;

	fake->host.backend = &backend;
	fake->settings.samplers[sampler_named("gfc")].enabled = stacks;
	fake->host.content = samplers_content(&fake->settings, fake->host.backend);
	assert_ok(event_sampling_start(&sampler, &point,
				       (struct event_sampling){ { "counter1" }, period }, &how));
	fake->sources.count = 0;
	struct profile *profile = fake_host_profile(fake);

	return (struct outcome_of_start){
		asked_trigger,
		profile_string(profile, vector_last(&profile->measures)->record.note),
		scratch_keep(how)
	};
}

Test(event_sampling, with_stacks_is_not_precise_unasked)
{
	struct outcome_of_start started = start_on_cycles(0, true, 0);

	cr_assert_eq(started.trigger.precise_ip, 0);
	cr_assert(strstr(started.note, "samples have skid"), "%s", started.note);
}

Test(event_sampling, is_as_precise_as_asked_and_says_what_that_costs_the_stacks)
{
	struct outcome_of_start with_stacks = start_on_cycles(2, true, 0);
	struct outcome_of_start without = start_on_cycles(2, false, 0);

	cr_assert_eq(with_stacks.trigger.precise_ip, MACHINE_HAS_PRECISE_SAMPLES ? 2 : 0);
	cr_assert_eq(without.trigger.precise_ip, with_stacks.trigger.precise_ip);
	cr_assert_eq(!!strstr(with_stacks.note, "callers can be"), MACHINE_HAS_PRECISE_SAMPLES);
	cr_assert_not(strstr(without.note, "callers"), "%s", without.note);
}

Test(event_sampling, has_no_round_rate_or_period_and_states_the_true_one)
{
	struct outcome_of_start automatic = start_on_cycles(0, true, 0);
	struct outcome_of_start set = start_on_cycles(0, true, 1000000);
	uint64_t rate = automatic.trigger.sample_freq, period = set.trigger.sample_period;

	cr_assert(automatic.trigger.freq && rate > 1010 && rate < 1050, "%lu", rate);
	cr_assert(strstr(automatic.how, scratch_text(" %lu times", rate)), "%s", automatic.how);
	cr_assert(!set.trigger.freq && labs((long)period - 1000000) > 1000, "%lu", period);
	cr_assert(strstr(set.how, text_grouped(period).text), "%s", set.how);
}
