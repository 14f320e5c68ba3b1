/* The recorder looks stacks up many at a time. Each sample must still get its own. */
#include <criterion/criterion.h>

#include "support/made_profile.h"

#define SAMPLES 3000
#define FRAMES 4

/* Most stacks are short, so that they recur. A few are longer than a whole group of the others. */
static void make_frames(uint32_t sample, id_vector *frames)
{
	unsigned int random = sample;
	size_t depth = sample % 701 ? 1 + rand_r(&random) % 6 : 9000;

	frames->count = 0;
	while (frames->count < depth)
		vector_push(frames, 1 + rand_r(&random) % FRAMES);
}

static void start(struct made_profile *made)
{
	made_profile_init(made);
	made_profile_sample(made, 0, "app", "a b c d", 1);
	made->recorder.batch.samples.count = 0;
}

static void add(struct made_profile *made, uint32_t sample, const id_vector *frames)
{
	recorder_sample(&made->recorder, (struct sample_record){ sample, 1, made->measure },
			frames);
}

Test(recorder, gives_each_sample_its_frames_across_batches_and_forgetting)
{
	AUTO_VECTOR id_vector frames = { 0 };
	struct made_profile made;

	start(&made);
	for (uint32_t sample = 0; sample < SAMPLES; sample++) {
		make_frames(sample, &frames);
		add(&made, sample, &frames);
		if (sample % 1000 == 777)
			recorder_forget_stacks(&made.recorder);
		if (sample % 1000 == 777 || sample % 450 == 1)
			made_profile_flush(&made, sample);
	}
	made_profile_flush(&made, SAMPLES);
	const struct sample_log *log = &made.profile.measures.items[made.measure].log;

	cr_assert_eq(log->samples.count, SAMPLES);
	vector_for_each(sample, &log->samples) {
		uint32_t stack = log->keys.items[sample->key].stack;

		make_frames(sample->time, &frames);
		for (size_t i = frames.count; i-- > 0;) {
			cr_assert_eq(made.profile.stacks.items[stack].frame, frames.items[i]);
			stack = made.profile.stacks.items[stack].parent;
		}
		cr_assert_eq(stack, EMPTY_STACK);
	}
	made_profile_free(&made);
}

Test(recorder, defines_a_stack_once_though_it_is_new_to_many_samples_at_a_time)
{
	id_vector frames = { (uint32_t[]){ 1, 2, 4, 4 }, 4 };
	struct made_profile made;

	start(&made);
	for (uint32_t sample = 0; sample < 200; sample++)
		add(&made, sample, &frames);
	uint32_t stack = recorder_stack_of(&made.recorder, &frames);
	AUTO_BATCH struct batch batch = recorder_take(&made.recorder, SAMPLES);

	/* a, a b, a b c and a b c d; then a b d and a b d d. */
	cr_assert_eq(batch.stacks.count, 6);
	cr_assert_eq(batch.samples.count, 200);
	vector_for_each(sample, &batch.samples)
		cr_assert_eq(sample->stack, stack);
	made_profile_free(&made);
}

static struct context_record place_of(uint64_t sample)
{
	return (struct context_record){ 0, sample % 7, sample % 5 ? TASK_OUTSIDE : TASK_KNOWN,
					sample % 5 ? 0 : sample % 3 };
}

Test(recorder, gives_each_sample_its_context_whether_it_is_looked_up_at_once_or_later)
{
	id_vector frames = { (uint32_t[]){ 1, 2 }, 2 };
	struct made_profile made;

	start(&made);
	for (uint32_t time = 0; time < SAMPLES; time++) {
		struct sample_record sample = { time, 1, made.measure };

		if (time % 4) {
			recorder_sample_at(&made.recorder, sample, place_of(time), &frames);
		} else {
			sample.context = recorder_context(&made.recorder, place_of(time));
			recorder_sample(&made.recorder, sample, &frames);
		}
		if (time % 450 == 1)
			made_profile_flush(&made, time);
	}
	made_profile_flush(&made, SAMPLES);
	const struct sample_log *log = &made.profile.measures.items[made.measure].log;

	cr_assert_eq(log->samples.count, SAMPLES);
	vector_for_each(sample, &log->samples) {
		struct context_record where = place_of(sample->time);
		struct context_record found =
			profile_context(&made.profile, log->keys.items[sample->key].context);

		cr_assert_arr_eq(&found, &where, sizeof(where));
	}
	made_profile_free(&made);
}

Test(recorder, voids_cached_ids_when_their_epoch_ends)
{
	struct recorder recorder;

	recorder_init(&recorder);
	struct cached_id name = recorder_cache(&recorder, 7);

	cr_assert_eq(recorder_cached(&recorder, (struct cached_id){ 0 }), NO_ID);
	recorder_forget_stacks(&recorder);
	cr_assert_eq(recorder_cached(&recorder, name), 7);
	recorder_free(&recorder);
	recorder_init(&recorder);
	cr_assert_eq(recorder_cached(&recorder, name), NO_ID);
	recorder_free(&recorder);
}
