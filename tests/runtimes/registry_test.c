/* The registry with the runtime of perf maps, on this process and a map that the test writes. */
#include "runtimes/registry.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

#define CODE 0x10000

static struct recorder recorder;
static struct runtimes runtimes;
static struct address_space space;
static struct runtime_process process;
static struct binary *anonymous;
static char *command, *path;
static uint64_t ended = TIME_NEVER;

/* As after a fork, the registry is told of no mapping. */
static void set_up(void)
{
	recorder_init(&recorder);
	runtimes.host = (struct runtime_host){ &recorder, .enabled = true };
	anonymous = binary_anonymous("[anonymous]");
	address_space_map(&space, &(struct code_mapping){ CODE, 4096 }, anonymous);
	process = (struct runtime_process){ getpid(), &space, &command, &ended };
	path = text_format("/tmp/perf-%d.map", getpid());
	unlink(path);
}

static void tear_down(void)
{
	unlink(path);
	free(path);
	runtimes_free(&runtimes);
	address_space_clear(&space);
	binary_free(anonymous);
	recorder_free(&recorder);
}

TestSuite(runtimes, .init = set_up, .fini = tear_down);

static void write_map(void)
{
	FILE *map = fopen(path, "w");

	cr_assert_not_null(map);
	fprintf(map, "%x 100 compiled\n", CODE);
	fclose(map);
}

/* The frame that a runtime gives to a sample in the code, or NO_ID. */
static uint32_t sample(void)
{
	struct stack_frame native = stack_frame_at(anonymous, CODE + 8, 0);
	AUTO_VECTOR id_vector frames = { 0 };

	runtimes_begin_sample(&runtimes, &process, &(struct runtime_sample){ .time = clock_now() });
	return runtimes_translate(&process, &native, &frames) ? frames.items[0] : NO_ID;
}

/* The last name that the present batch gives to the frame. */
static const char *name_of(uint32_t frame)
{
	const char *name = "";

	vector_for_each(record, &recorder.batch.names) {
		const struct function_record *function =
			intern_get(&recorder.functions, record->function);

		if (record->frame == frame)
			name = intern_get(&recorder.strings, function->name);
	}
	return name;
}

Test(runtimes, attach_to_a_process_that_has_inherited_its_code)
{
	write_map();
	cr_assert_str_eq(name_of(sample()), "compiled");
}

Test(runtimes, name_code_only_while_they_are_enabled)
{
	write_map();
	runtimes.host.enabled = false;
	cr_assert_eq(sample(), NO_ID);
	runtimes.host.enabled = true;
	cr_assert_str_eq(name_of(sample()), "compiled");
	runtimes.host.enabled = false;
	cr_assert_eq(sample(), NO_ID);
}

Test(runtimes, define_their_frames_again_in_a_new_recording)
{
	write_map();
	sample();
	recorder_free(&recorder);
	recorder_init(&recorder);
	cr_assert_str_eq(name_of(sample()), "compiled");
}

Test(runtimes, take_the_last_names_as_they_detach)
{
	uint32_t frame = sample();

	cr_assert_str_eq(name_of(frame), "[generated code at 0x10000]");
	write_map();
	ended = clock_now();
	runtimes_detach(&runtimes, &process);
	cr_assert_str_eq(name_of(frame), "compiled");
	cr_assert_eq(runtimes.instances.count, 0);
}
