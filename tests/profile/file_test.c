/* The recording file: what is written comes back, and damage costs only what follows it. */
#include <fcntl.h>

#include "base/clock.h"
#include "base/file.h"
#include "profile/file/excerpt.h"
#include "session/run.h"
#include "support/errors.h"
#include "support/made_profile.h"
#include "support/scratch.h"

#define CHUNKS 3
#define SAMPLES_PER_CHUNK 10

/* Three chunks of a second each. Gives the size of the file after each. */
static const char *write_recording(uint64_t from, uint64_t sizes[CHUNKS])
{
	const char *path = scratch_write("made.pitop", "");
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
	struct recording_writer writer;
	struct made_profile made;

	made_profile_init(&made);
	vector_push(&made.recorder.batch.origins, (struct origin_record){ 500 * NS_PER_SECOND });
	assert_ok(recording_writer_start(&writer, fd));
	for (uint64_t second = 0; second < CHUNKS; second++) {
		for (uint64_t i = 0; i < SAMPLES_PER_CHUNK; i++)
			made_profile_sample(&made, second * NS_PER_SECOND + i, "t",
					    i % 2 ? "main odd" : "main even\033", UINT64_MAX - i);
		AUTO_BATCH struct batch batch =
			recorder_take(&made.recorder, (second + 1) * NS_PER_SECOND);

		batch.last = second == CHUNKS - 1;
		assert_ok(excerpt_add(&writer, &batch, from));
		sizes[second] = writer.size;
	}
	recording_writer_free(&writer);
	made_profile_free(&made);
	return path;
}

/* How many samples open from these bytes. There is a warning or an error unless all do. */
static size_t samples_in(const char *bytes, size_t size)
{
	AUTO_RUN struct run run;

	run_init(&run);
	AUTO_ERROR struct error *error =
		run_open(&run, scratch_write_bytes("copy.pitop", bytes, size), NULL, NULL);
	size_t count = error ? 0 : run.profile->measures.items[0].log.samples.count;

	cr_assert_eq(error || run.messages.count, count != (size_t)CHUNKS * SAMPLES_PER_CHUNK);
	return count;
}

Test(recording, gives_back_every_sample)
{
	uint64_t sizes[CHUNKS];
	AUTO_RUN struct run run;

	run_init(&run);
	assert_ok(run_open(&run, write_recording(0, sizes), NULL, NULL));
	const struct profile *profile = run.profile;
	const struct sample_log *log = &profile->measures.items[0].log;

	cr_assert(profile->finished && profile->end_time == CHUNKS * NS_PER_SECOND);
	cr_assert_eq(log->samples.count, CHUNKS * SAMPLES_PER_CHUNK);
	for (size_t n = 0; n < log->samples.count; n++) {
		size_t i = n % SAMPLES_PER_CHUNK;
		uint32_t stack = log->keys.items[log->samples.items[n].key].stack;

		cr_assert_eq(log->samples.items[n].time, n / SAMPLES_PER_CHUNK * NS_PER_SECOND + i);
		cr_assert_eq(sample_log_weight(log, n), UINT64_MAX - i);
		cr_assert_str_eq(profile_function_name(
					 profile, call_tree_function(profile_tree(profile),
								     profile_node(profile, stack))),
				 i % 2 ? "odd" : "even?");
	}
}

Test(recording, opens_up_to_any_cut_or_any_damaged_byte)
{
	uint64_t sizes[CHUNKS];
	size_t size;
	char *bytes = scratch_read(write_recording(0, sizes), &size);

	for (size_t at = 0; at < size; at++) {
		size_t whole_chunks = (at >= sizes[0]) + (at >= sizes[1]);

		cr_assert_eq(samples_in(bytes, at), whole_chunks * SAMPLES_PER_CHUNK);
		bytes[at] ^= 0x10;
		cr_assert_eq(samples_in(bytes, size), whole_chunks * SAMPLES_PER_CHUNK);
		bytes[at] ^= 0x10;
	}
}

Test(recording, of_an_excerpt_starts_where_that_does)
{
	uint64_t sizes[CHUNKS];
	AUTO_RUN struct run run;

	run_init(&run);
	assert_ok(run_open(&run, write_recording(NS_PER_SECOND + 5, sizes), NULL, NULL));
	cr_assert_eq(run.profile->measures.items[0].log.samples.count, 15);
	cr_assert_eq(run.profile->measures.items[0].log.samples.items[0].time, 0);
	cr_assert_eq(run.profile->end_time, 2 * NS_PER_SECOND - 5);
	cr_assert_eq(run.profile->started, 501 * NS_PER_SECOND + 5);
}

/* Written out by hand from docs/file-format.md, with a column and a section of a later version. */
Test(codec, reads_the_documented_layout_and_skips_what_it_does_not_know)
{
	static const uint8_t chunk[] = {
		0xac, 0x02, 1,			    /* until 300 ns, and the last */
		1,    2,    5, 'a', 0, 'b', 'c', 0, /* two strings */
		19,   2,    4, 20,  5, 9,   9,	    /* marks at +10 and -3, and another column */
		99,   1,    1, 0,		    /* another section */
	};
	AUTO_BATCH struct batch batch = { 0 };

	assert_ok(codec_decode(chunk, sizeof(chunk), &batch));
	cr_assert(batch.end_time == 300 && batch.last && batch.strings.count == 2);
	cr_assert_str_eq(batch.strings.items[1], "bc");
	cr_assert(batch.marks.count == 2 && batch.marks.items[0].time == 10 &&
		  batch.marks.items[1].time == 7);
}

Test(profile, refuses_a_batch_that_points_outside_itself_and_stays_whole)
{
	struct stack_record own_parent = { 1, TRUNCATED_FRAME };
	struct sample_record no_measure = { .stack = 1 };
	AUTO_PROFILE struct profile profile;

	profile_init(&profile);
	assert_fails(profile_apply(&profile, &(struct batch){ .stacks = { &own_parent, 1 } }),
		     "stacks");
	assert_fails(profile_apply(&profile, &(struct batch){ .samples = { &no_measure, 1 } }),
		     "samples");
	cr_assert(profile.stacks.count == 1 && !profile.revision);
}
