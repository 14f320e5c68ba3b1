#include "collect/collector.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"

/* One series for each binary and program, with a point at each load. Its value is the address. */
static void list_binary(struct tasks *tasks, const struct process *process,
			const struct code_mapping *mapping, struct binary *binary)
{
	struct collector *collector = container_of(tasks, struct collector, tasks);

	if (binary->anonymous)
		jit_names_notice(&collector->stacks.jit, process);
	if (!collector->lists_binaries)
		return;
	AUTO_FREE char *size = text_format("%" PRIu64, mapping->size);
	struct series_description loaded = { "loaded",
					     "address",
					     SERIES_EVENT,
					     { { "binary", file_base_name(binary->path) },
					       { "size", size },
					       { "build_id", binary->file.build_id },
					       { "process", process->name } } };

	vector_push(&collector->recorder.batch.points,
		    (struct point_record){ .time = collector_time(collector, tasks->now),
					   .value = (int64_t)mapping->start,
					   .series = recorder_series(&collector->recorder,
								     sampler_id_name(SAMPLER_ITT),
								     &loaded) });
}

void collector_list_binaries(struct collector *collector, bool on)
{
	struct tasks *tasks = &collector->tasks;
	bool starting = on && !collector->lists_binaries;
	uint64_t last_event = tasks->now;

	collector->lists_binaries = on;
	tasks->now = clock_now();
	vector_for_each(process, &tasks->processes) {
		if (!starting || (*process)->ended != TIME_NEVER)
			continue;
		vector_for_each(code, &(*process)->space.mappings)
			list_binary(tasks, *process,
				    &(struct code_mapping){ code->start, code->end - code->start },
				    code->binary);
	}
	tasks->now = last_event;
}

static void forget_process(struct tasks *tasks, const struct process *process)
{
	jit_names_forget(&container_of(tasks, struct collector, tasks)->stacks.jit, process);
}

static struct context_record place_of(const struct collector *collector,
				      const struct sample_event *sample)
{
	struct context_record where = { .cpu = sample->cpu, .task_state = TASK_OUTSIDE };

	if (task_range_contains(&collector->native_tasks, sample)) {
		where.task_state = sample->has_task ? TASK_KNOWN : TASK_UNKNOWN;
		where.task = sample->task;
	}
	return where;
}

static void add_sample(struct collector *collector, const struct event *event)
{
	const struct sample_event *sample = kernel_samples_settle(
		&collector->kernel_samples, &collector->stacks.kernel, &event->sample);

	if (!sample)
		return;
	collector->tasks.now = event->time;
	struct thread *thread = kernel_samples_thread(&collector->kernel_samples, sample) ?:
					tasks_thread(&collector->tasks, event->pid, event->tid);
	struct sample_record record = { collector_time(collector, event->time), sample->weight,
					sample->measure };

	collector->stacks.jit.now = event->time;
	recorder_expect_context(&collector->recorder, thread->record, sample->cpu);
	const id_vector *frames = stacks_frames(&collector->stacks, thread->process, sample);

	record.context = tasks_context(&collector->tasks, thread, place_of(collector, sample));
	recorder_sample(&collector->recorder, record, frames);
}

static void accept(struct event_sink *sink, const struct event *event)
{
	struct collector *collector = container_of(sink, struct collector, sink);

	unsampled_follow(&collector->unsampled, event);
	if (event->kind == EVENT_SAMPLE)
		add_sample(collector, event);
	else if (event->kind == EVENT_LOSS)
		vector_push(&collector->recorder.batch.losses,
			    (struct loss_record){ collector_time(collector, event->time),
						  event->loss.lost, event->loss.throttled,
						  event->loss.measure });
	else
		tasks_apply(&collector->tasks, event);
}

void collector_init(struct collector *collector, struct target *target)
{
	memset(collector, 0, sizeof(*collector));
	collector->sink.accept = accept;
	recorder_init(&collector->recorder);
	collector->tasks = (struct tasks){ &collector->recorder, target, .mapped = list_binary,
					   .forgetting = forget_process };
	collector->stacks.recorder = collector->stacks.jit.recorder = &collector->recorder;
	collector->stacks.jit.tasks = collector->unsampled.tasks = &collector->tasks;
	collector->unsampled.start = &collector->start;
}

void collector_restart(struct collector *collector, uint64_t start)
{
	bool lists_binaries = collector->lists_binaries;

	collector->start = start;
	memset(&collector->kernel_samples, 0, sizeof(collector->kernel_samples));
	tasks_forget_ids(&collector->tasks);
	stacks_forget_ids(&collector->stacks);
	unsampled_forget_ids(&collector->unsampled);
	collector->lists_binaries = false;
	collector_list_binaries(collector, lists_binaries);
}

void collector_free(struct collector *collector)
{
	unsampled_free(&collector->unsampled);
	stacks_free(&collector->stacks);
	tasks_free(&collector->tasks);
	recorder_free(&collector->recorder);
}
