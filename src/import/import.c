#include "import/import.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "collect/collector.h"
#include "import/perf_data/perf_data.h"
#include "import/perf_data/sideband.h"
#include "import/recorded_binaries.h"
#include "import/recorded_jit.h"
#include "import/recorded_kernel.h"
#include "import/recorded_measures.h"

/* Each fork copies its parent's mappings, so a few bytes of a file can ask for any memory. */
#define MOST_MAPPINGS_MILLIONS 8
#define MAPPINGS_BETWEEN_COUNTS MILLIONS(1)

struct import {
	struct import_plan *plan;
	struct perf_data data;
	struct event_sink sink;
	struct recorded_system system;
	struct recorded_binaries binaries;
	struct recorded_jit jit;
	struct recorded_kernel kernel;
	struct recorded_measures measures;
	struct target target;
	struct collector collector;
	uint64_t last_time;
	uint64_t copied_mappings; /* since they were last counted */
};

static ssize_t read_input(struct perf_data *data, void *bytes, size_t size, uint64_t offset)
{
	return file_input_read(container_of(data, struct import, data)->plan->input, bytes, size,
			       offset);
}

static struct binary *find_binary(struct recorded_system *system,
				  const struct code_mapping *mapping)
{
	return recorded_binaries_get(&container_of(system, struct import, system)->binaries,
				     mapping);
}

static struct kernel_name find_kernel_name(struct recorded_system *system, uint64_t address)
{
	return recorded_kernel_name(&container_of(system, struct import, system)->kernel, address);
}

static uint32_t find_generated_frame(struct recorded_system *system, uint32_t pid, uint64_t address)
{
	return recorded_jit_frame(&container_of(system, struct import, system)->jit, pid, address);
}

static struct error *flush(struct import *import, bool last)
{
	struct collector *collector = &import->collector;

	user_names_catch_up(&collector->stacks.user, &collector->recorder, false);
	AUTO_BATCH struct batch batch =
		recorder_take(&collector->recorder, collector_time(collector, import->last_time));

	batch.last = last;
	return import->plan->accept(import->plan, &batch);
}

static void count_mappings(struct import *import, const struct event *fork)
{
	struct tasks *tasks = &import->collector.tasks;

	if (fork->pid == fork->parent.pid)
		return;
	import->copied_mappings +=
		tasks_thread(tasks, fork->pid, fork->tid)->process->space.mappings.count;
	if (import->copied_mappings < MAPPINGS_BETWEEN_COUNTS)
		return;
	uint64_t count = import->copied_mappings = 0;

	vector_for_each(process, &tasks->processes)
		count += (*process)->space.mappings.count;
	if (count > MILLIONS(MOST_MAPPINGS_MILLIONS))
		import->data.excess =
			error_new("its processes have more than %d million mappings at once",
				  MOST_MAPPINGS_MILLIONS);
}

static void accept(struct event_sink *sink, const struct event *given)
{
	struct import *import = container_of(sink, struct import, sink);
	struct collector *collector = &import->collector;
	struct event event = *given;

	if (event.time && collector->start == TIME_NEVER)
		collector->start = event.time;
	import->last_time = MAX(import->last_time, event.time);
	if (event.kind == EVENT_MAPPING && event.pid == PERF_DATA_KERNEL_PID) {
		recorded_kernel_map(&import->kernel, &event.mapping);
		/* The new code may lie where other code has been sampled. */
		map64_free(&collector->stacks.kernel_frames);
		return;
	}
	if (event.kind == EVENT_SAMPLE)
		event.sample.measure =
			recorded_measures_for_sample(&import->measures, event.sample.measure);
	if (event.kind == EVENT_LOSS)
		event.loss.measure =
			recorded_measures_for_loss(&import->measures, event.loss.measure);
	collector->sink.accept(&collector->sink, &event);
	if (event.kind == EVENT_FORK)
		count_mappings(import, &event);
	if (event.kind == EVENT_EXIT)
		tasks_tend(&collector->tasks, import->last_time);
	if (!import->data.failure && recorder_is_full(&collector->recorder))
		import->data.failure = flush(import, false);
}

static void record_facts(struct import *import, const text_list *lacking)
{
	const struct perf_data_description *description = &import->data.description;
	struct recorder *recorder = &import->collector.recorder;
	uint64_t origin =
		description->time_of_day + import->collector.start - description->time_then;
	AUTO_FREE char *names = NULL;

	recorder_fact(recorder, "backend", IMPORTED);
	recorder_fact(recorder, "target", description->command ?: import->data.name);
	recorder_fact(recorder, "host", description->host);
	recorder_fact(recorder, "kernel", description->release);
	recorder_fact(recorder, "machine", description->machine);
	vector_for_each(warning, lacking)
		text_append(&names, "%s%s", names ? ". " : "", *warning);
	recorder_fact(recorder, "names", names);
	if (description->time_of_day && import->last_time && origin < INT64_MAX)
		vector_push(&recorder->batch.origins, (struct origin_record){ origin });
}

/* Lines and inlined functions are found on another thread, and debug files on a third. */
static struct error *await_names(struct import *import)
{
	struct user_names *names = &import->collector.stacks.user;
	struct file_input *input = import->plan->input;

	while (!user_names_catch_up(names, &import->collector.recorder, true)) {
		TRY(flush(import, false));
		file_input_show_progress(input);
	}
	if (names->downloads.problem)
		vector_push(&import->data.warnings, text_copy(names->downloads.problem));
	return NULL;
}

static struct error *finish(struct import *import)
{
	AUTO_TEXT_LIST text_list lacking = { 0 };

	TRY(error_wrap(await_names(import), "%s", import->data.name));
	recorded_binaries_explain(&import->binaries, &lacking);
	recorded_jit_explain(&import->jit, &lacking);
	recorded_kernel_explain(&import->kernel, &lacking);
	record_facts(import, &lacking);
	vector_for_each(warning, &import->data.warnings)
		vector_push(import->plan->warnings, text_make_safe(text_copy(*warning)));
	vector_for_each(warning, &lacking)
		vector_push(import->plan->warnings, text_make_safe(text_copy(*warning)));
	uint64_t length = collector_time(&import->collector, import->last_time);

	recorded_measures_finish(&import->measures, length ? length + 1 : 0);
	return error_wrap(flush(import, true), "%s", import->data.name);
}

static struct import *import_new(struct import_plan *plan)
{
	struct import *import = memory_new(struct import);
	struct collector *collector = &import->collector;
	const struct file_input *input = plan->input;

	import->plan = plan;
	import->data = (struct perf_data){ input->name, read_input, &import->sink };
	import->sink.accept = accept;
	import->system =
		(struct recorded_system){ find_binary, find_kernel_name, find_generated_frame };
	import->binaries.description = import->measures.description = &import->data.description;
	import->binaries.written = input->is_stream ? (struct timespec){ RECORDED_TIME_UNKNOWN } :
						      input->status.st_mtim;
	import->jit = (struct recorded_jit){ &collector->recorder, &import->data.description };
	if (!input->is_stream)
		recorded_jit_date(&import->jit, input->fd);
	import->kernel.root = "";
	import->measures.recorder = &collector->recorder;
	collector_init(collector, &import->target);
	collector->start = TIME_NEVER;
	collector->lists_binaries = true;
	collector->tasks.recorded = collector->stacks.recorded = &import->system;
	return import;
}

static void import_free(struct import *import)
{
	collector_free(&import->collector);
	recorded_measures_free(&import->measures);
	recorded_jit_free(&import->jit);
	recorded_kernel_free(&import->kernel);
	recorded_binaries_free(&import->binaries);
	perf_data_free(&import->data);
	free(import);
}

bool import_is_needed(const struct file_input *input)
{
	return perf_data_is_recognised(input->start, input->start_size);
}

struct error *import_read(struct import_plan *plan)
{
	struct file_input *input = plan->input;

	if (!perf_data_is_read_in_order(input->start, input->start_size))
		TRY(file_input_make_seekable(input));
	/* Each binary is held open. */
	file_raise_open_limit();
	struct import *import = import_new(plan);
	struct error *error = perf_data_read(&import->data) ?: finish(import);

	import_free(import);
	return error;
}

struct error *import_refuse_folder(const char *path)
{
	AUTO_FREE char *inside = text_format("%s/data", path);
	AUTO_CLOSE int fd = file_open_regular(inside);
	char start[PERF_DATA_START_SIZE];

	if (read(fd, start, sizeof(start)) == sizeof(start) &&
	    perf_data_is_recognised(start, sizeof(start)))
		return error_new("%s %s", path, perf_data_refusal(PERF_DATA_FEATURE_DIRECTORY));
	return error_system(EISDIR, "cannot read %s", path);
}
