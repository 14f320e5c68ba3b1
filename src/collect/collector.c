#include "collect/collector.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/secrets.h"
#include "collect/collector_state.h"
#include "collect/tasks/cgroup.h"
#include "config/own_folder.h"
#include "sampling/samplers/samplers.h"
#include "sampling/target.h"

/* One series for each binary and program, with a point at each load. Its value is the address. */
static void list_binary(struct collector *collector, const struct process *process,
			const struct code_mapping *mapping, struct binary *binary)
{
	AUTO_FREE char *size = text_format("%" PRIu64, mapping->size);
	struct series_description loaded = { "loaded",
					     "address",
					     SERIES_EVENT,
					     { { "binary", file_base_name(binary->path) },
					       { "size", size },
					       { "build_id", binary->file.build_id },
					       { "process", process->name } } };
	const char *sampler = sampler_type_of(sampler_with_role(GIVES_BINARIES))->id;

	vector_push(&collector->recorder.batch.points,
		    (struct point_record){
			    .time = collector_time(collector, collector->tasks.now),
			    .value = (int64_t)mapping->start,
			    .series = recorder_series(&collector->recorder, sampler, &loaded) });
}

/* Each recording's list starts with all that is mapped. Returns whether it has started just now. */
static bool start_list_of_binaries(struct collector *collector)
{
	struct tasks *tasks = &collector->tasks;
	uint64_t last_event = tasks->now;

	if (!collector->lists_binaries ||
	    !recorder_renew_epoch(&collector->recorder, &collector->list_epoch))
		return false;
	tasks->now = clock_now();
	vector_for_each(process, &tasks->processes) {
		if ((*process)->ended != TIME_NEVER)
			continue;
		vector_for_each(code, &(*process)->space.mappings)
			list_binary(collector, *process,
				    &(struct code_mapping){ code->start, code->end - code->start },
				    code->binary);
	}
	tasks->now = last_event;
	return true;
}

void collector_list_binaries(struct collector *collector, bool on)
{
	collector->lists_binaries = on;
	if (!on)
		collector->list_epoch = 0;
	start_list_of_binaries(collector);
}

static void notice_mapping(struct tasks *tasks, struct process *process,
			   const struct code_mapping *mapping, struct binary *binary)
{
	struct collector *collector = container_of(tasks, struct collector, tasks);

	runtimes_notice(&collector->stacks.runtimes, &process->for_runtimes, binary);
	if (collector->lists_binaries && !start_list_of_binaries(collector))
		list_binary(collector, process, mapping, binary);
}

static void forget_process(struct tasks *tasks, struct process *process)
{
	runtimes_detach(&container_of(tasks, struct collector, tasks)->stacks.runtimes,
			&process->for_runtimes);
}

static void state_limits(struct runtime_host *host, const char *path, limit_set limits)
{
	tasks_state_limits(&container_of(host, struct collector, stacks.runtimes.host)->tasks, path,
			   limits);
}

static uint32_t native_frame(struct runtime_host *host, const struct stack_frame *native)
{
	return stacks_native_frame(container_of(host, struct stacks, runtimes.host), native);
}

static void name_thread(struct runtime_host *host, uint32_t pid, uint32_t tid, const char *name)
{
	/* Servers name a thread after the request or the connection that it serves. */
	AUTO_FREE char *masked = secrets_mask(name);

	tasks_give_name(&container_of(host, struct collector, stacks.runtimes.host)->tasks,
			(struct task_id){ pid, tid }, masked);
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
	struct thread *row = kernel_samples_thread(&collector->kernel_samples, sample);
	struct task task = row ? (struct task){ row->process, row } :
				 tasks_task(&collector->tasks, event->pid, event->tid);
	struct sample_record record = { collector_time(collector, event->time), sample->weight,
					sample->measure };
	struct context_record where = place_of(collector, sample);

	task_cgroup_note_token(task.process, sample->cgroup_token);
	if (!tasks_is_in_target(&collector->tasks, task.process))
		return;
	const id_vector *frames = stacks_frames(&collector->stacks, task.process, event, sample);

	where.thread = tasks_record_thread(&collector->tasks, task.thread);
	if (where.thread != NO_ID)
		recorder_sample_at(&collector->recorder, record, where, frames);
}

void collector_accept(struct collector *collector, const struct event *event)
{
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

static int open_cache_folder(void)
{
	AUTO_FREE char *path = NULL;
	int folder;

	error_free(own_folder_open("XDG_CACHE_HOME", ".cache", "pitop/dwarf", &folder, &path));
	return folder;
}

struct collector *collector_new(struct target *target, struct recorded_system *recorded)
{
	struct collector *collector = memory_new(struct collector);
	struct stacks *stacks = &collector->stacks;

	recorder_init(&collector->recorder);
	collector->tasks = (struct tasks){ &collector->recorder, target, recorded,
					   .mapped = notice_mapping, .forgetting = forget_process };
	stacks->recorder = &collector->recorder;
	stacks->recorded = recorded;
	stacks->user.lines.budget.cache.open_folder = open_cache_folder;
	stacks->user.downloads = memory_new(struct downloads);
	stacks->user.binaries = &collector->tasks.binaries;
	stacks->runtimes.host = (struct runtime_host){ &collector->recorder,
						       &collector->tasks.warnings,
						       recorded ? &recorded->origin : NULL,
						       .state_limits = state_limits,
						       .native_frame = native_frame,
						       .name_thread = name_thread };
	if (!recorded)
		target->plans = stacks->runtimes.host.plans = &collector->plans;
	collector->unsampled.tasks = &collector->tasks;
	collector->tasks.start = collector->unsampled.start = &collector->start;
	/* In a live session, the settings switch them on. */
	stacks->runtimes.host.enabled = recorded;
	return collector;
}

struct recorder *collector_recorder(struct collector *collector)
{
	return &collector->recorder;
}

text_list *collector_messages(struct collector *collector)
{
	return &collector->tasks.warnings;
}

void collector_set_start(struct collector *collector, uint64_t start)
{
	collector->start = start;
	if (start != TIME_NEVER && !collector->tasks.recorded)
		collector->tasks.now = start;
}

uint64_t collector_start(const struct collector *collector)
{
	return collector->start;
}

uint64_t collector_time(const struct collector *collector, uint64_t time)
{
	return time - MIN(time, collector->start);
}

static void look_ahead(struct tasks *tasks, struct event_sink *sink)
{
	struct collector *collector = container_of(tasks, struct collector, tasks);

	collector->look_ahead(collector->look_ahead_context, sink);
}

void collector_follow(struct collector *collector, struct live_events events)
{
	collector->look_ahead = events.look_ahead;
	collector->look_ahead_context = events.context;
	collector->tasks.launched = events.launched;
	collector->tasks.record_arguments = events.records_arguments;
	collector->tasks.ends_at_setuid = events.end_at_setuid;
	collector->tasks.look_ahead = look_ahead;
}

void collector_read_processes(struct collector *collector, uint64_t budget)
{
	target_list_processes(collector->tasks.target, "", &collector->tasks.unread);
	tasks_read_unread(&collector->tasks, budget);
}

bool collector_tend(struct collector *collector, uint64_t now)
{
	return tasks_tend(&collector->tasks, now);
}

bool collector_has_runtimes(const struct collector *collector)
{
	return collector->stacks.runtimes.instances.count;
}

bool collector_is_hurried(const struct collector *collector, uint64_t now)
{
	return now < collector->stacks.runtimes.host.hurry_until;
}

void collector_catch_up_runtimes(struct collector *collector, bool last)
{
	runtimes_catch_up(&collector->stacks.runtimes, last);
}

void collector_explain_runtimes(const struct collector *collector, text_list *warnings)
{
	runtimes_explain(&collector->stacks.runtimes, warnings);
}

bool collector_catch_up_names(struct collector *collector, bool wait)
{
	struct user_names *names = &collector->stacks.user;
	bool has_all = user_names_catch_up(names, &collector->recorder, wait);

	if (names->downloads->problem)
		vector_push(collector_messages(collector), names->downloads->problem);
	names->downloads->problem = NULL;
	return has_all;
}

bool collector_awaits_lines(const struct collector *collector)
{
	return !user_names_only_download(&collector->stacks.user);
}

bool collector_awaits_downloads(const struct collector *collector)
{
	return downloads_are_pending(collector->stacks.user.downloads);
}

void collector_abandon_downloads(struct collector *collector)
{
	downloads_abandon(collector->stacks.user.downloads);
}

struct batch collector_take_batch(struct collector *collector, uint64_t until)
{
	start_list_of_binaries(collector);
	collector_catch_up_names(collector, false);
	tasks_state_unreadable(&collector->tasks);
	return recorder_take(&collector->recorder, collector_time(collector, until));
}

void collector_forget_kernel_code(struct collector *collector)
{
	map64_free(&collector->stacks.kernel_frames);
}

size_t collector_process_mappings(struct collector *collector, uint32_t pid, uint32_t tid)
{
	return tasks_thread(&collector->tasks, pid, tid)->process->space.mappings.count;
}

size_t collector_all_mappings(const struct collector *collector)
{
	size_t count = 0;

	vector_for_each(process, &collector->tasks.processes)
		count += (*process)->space.mappings.count;
	return count;
}

void collector_free(struct collector *collector)
{
	unsampled_free(&collector->unsampled);
	stacks_free(&collector->stacks);
	outsiders_free(&collector->outsiders);
	tasks_free(&collector->tasks);
	text_list_free(&collector->native_only.names);
	capture_plans_free(&collector->plans);
	if (collector->stacks.recorded)
		collector->stacks.recorded->free_binaries(collector->stacks.recorded);
	recorder_free(&collector->recorder);
	free(collector);
}
