#include <errno.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "session/session_state.h"

#define COLLECTOR_BOOST 12 /* steps of niceness, where that is allowed */

/*
 * What is read from /proc before the first sample names every sample. On a large system the rest
 * is read later, so that the first rows do not wait for it.
 */
#define READING_AHEAD (30 * NS_PER_MS)

static struct error *choose_processes(struct session *session, const id_vector *pids, char **title)
{
	id_vector *chosen = &session->target.processes;

	vector_for_each(given, pids) {
		uint32_t pid = proc_process_of(*given);
		AUTO_FREE char *name = file_read_text("/proc/%u/comm", pid);

		if (!name)
			return error_new("no such process: %u", *given);
		if (!proc_is_alive(pid))
			return error_new("process %u has already ended", pid);
		if (id_vector_contains(chosen, pid))
			continue;
		text_append(title, "%s%s (pid %u)", chosen->count ? ", " : "", name, pid);
		vector_push(chosen, pid);
	}
	return NULL;
}

static struct error *fork_command(struct session *session, const struct session_plan *plan,
				  char **title)
{
	struct target *target = &session->target;

	for (char *const *word = plan->arguments; *word; word++)
		text_append(&session->command_line, "%s%s", word == plan->arguments ? "" : " ",
			    *word);
	TRY(command_fork(&session->command, plan->arguments, plan->command_output));
	target->command_pid = session->command.pid;
	target->held = true;
	vector_push(&target->processes, target->command_pid);
	session->collector.tasks.launched = session->command_line;
	*title = text_format("%s (pid %u)",
			     plan->settings->general.record_arguments ? session->command_line :
									plan->arguments[0],
			     target->command_pid);
	return NULL;
}

static struct error *find_target(struct session *session, const struct session_plan *plan,
				 char **title)
{
	session->target.kind = plan->kind;
	if (plan->kind == TARGET_COMMAND)
		TRY(fork_command(session, plan, title));
	/* Only now, so that the command starts with the limit that its user set. */
	session->open_limit = file_raise_open_limit();
	if (plan->kind == TARGET_SYSTEM)
		*title = text_copy(WHOLE_SYSTEM);
	if (plan->kind == TARGET_PROCESSES)
		TRY(choose_processes(session, &plan->pids, title));
	TRY(backend_attach(session->samplers.backend, &session->target));
	if (plan->kind == TARGET_PROCESSES)
		proc_add_descendants(&session->target.processes);
	return NULL;
}

static void record_ptrace_facts(struct recorder *recorder)
{
	AUTO_ERROR struct error *denial = backend_check_perf(TARGET_COMMAND);

	if (denial) {
		denial->message[strcspn(denial->message, "\n")] = '\0';
		recorder_fact(recorder, "perf_denied", denial->message);
	}
	recorder_fact(
		recorder, "kernel_frames",
		"not seen by ptrace: time in the kernel is charged to the code that entered it");
}

static void record_facts(struct session *session, const char *title)
{
	struct recorder *recorder = &session->collector.recorder;
	struct utsname system;

	recorder_fact(recorder, "backend", session->samplers.backend->name);
	recorder_fact(recorder, "target", title);
	if (session->samplers.backend->stops_threads)
		record_ptrace_facts(recorder);
	if (!uname(&system)) {
		recorder_fact(recorder, "host", system.nodename);
		recorder_fact(recorder, "kernel", system.release);
		recorder_fact(recorder, "machine", system.machine);
	}
}

static void start_clock(struct session *session)
{
	session->collector.start = session->collected_until = clock_now();
	session->collector.tasks.now = session->collector.start;
	vector_push(&session->collector.recorder.batch.origins,
		    (struct origin_record){ clock_read(CLOCK_REALTIME) });
}

static void look_ahead(struct tasks *tasks, struct event_sink *sink)
{
	struct session *session = container_of(tasks, struct session, collector.tasks);

	drain_step(&session->drain);
	event_queue_peek(&session->drain.queue, sink);
}

static struct error *start_sampling(struct session *session, const struct session_plan *plan)
{
	struct hosted_sampler *cpu_load = &session->samplers.samplers[SAMPLER_GPP];
	bool held = session->target.held;

	TRY(session->samplers.backend->open_tasks(&session->target, &session->task_source));
	drain_add(&session->drain, session->task_source);
	TRY(drain_start(&session->drain));
	session->collector.tasks.ends_at_setuid =
		plan->kind != TARGET_SYSTEM && !session->samplers.backend->stops_threads;
	session->collector.tasks.look_ahead = look_ahead;
	/* All that is done for a command before it runs happens at time 0. */
	session->collector.start = TIME_NEVER;
	if (!held) {
		target_list_processes(&session->target, "", &session->collector.tasks.unread);
		tasks_read_unread(&session->collector.tasks, READING_AHEAD);
		start_clock(session);
	}
	sampler_set_update(&session->samplers, plan->settings, true);
	struct error *failure = cpu_load->failure;

	cpu_load->failure = NULL;
	if (failure || !held)
		return failure;
	start_clock(session);
	TRY(command_release(&session->command));
	session->target.held = false;
	return NULL;
}

/* With a fair share of a saturated machine it falls behind, and the drain's queue overflows. */
static void *collect_promptly(void *session)
{
	setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) - COLLECTOR_BOOST);
	return session_loop(session);
}

static struct error *set_up(struct session *session, const struct session_plan *plan)
{
	AUTO_FREE char *title = NULL;

	if (session->to_caller < 0 || session->to_collector < 0)
		return error_system(errno, "cannot start a session");
	TRY(proc_check_namespace());
	TRY(backend_choose(plan->backend, &session->samplers.backend));
	TRY(find_target(session, plan, &title));
	record_facts(session, title);
	if (session->live)
		TRY(tape_open_spool(&session->tape));
	TRY(start_sampling(session, plan));
	if (plan->output)
		TRY(tape_start_saving(&session->tape, plan->output, 0));
	if (plan->duration)
		session->deadline = session->collector.start + plan->duration;
	session->status.command_running = plan->kind == TARGET_COMMAND;
	session->status.spool_fd = session->tape.spool_fd;
	int code = pthread_create(&session->thread, NULL, collect_promptly, session);

	session->running = !code;
	return code ? error_system(code, "cannot start a thread") : NULL;
}

struct error *session_start(const struct session_plan *plan, struct session **started)
{
	struct session *session = memory_new(struct session);

	session->sink.accept = session_accept;
	session->command = NO_COMMAND;
	session->live = !plan->output;
	session->series = plan->series;
	session->deadline = session->run_deadline = TIME_NEVER;
	session->to_caller = wakeup_open();
	session->to_collector = wakeup_open();
	session->status = (struct session_status){ SESSION_PROFILING, .stops_at = TIME_NEVER };
	session->samplers.collector = &session->collector;
	session->samplers.drain = &session->drain;
	session->samplers.target = &session->target;
	pthread_mutex_init(&session->lock, NULL);
	drain_init(&session->drain);
	collector_init(&session->collector, &session->target);
	tape_init(&session->tape);
	struct error *error = set_up(session, plan);

	if (error)
		session_free(session);
	*started = error ? NULL : session;
	return error;
}

const char *session_phase_name(enum session_phase phase)
{
	static const char *const names[] = { "Idle", "Initializing", "Profiling", "Stopping",
					     "Ended" };

	return names[phase];
}

int session_wakeup(const struct session *session)
{
	return session->to_caller;
}

struct session_status session_update(struct session *session, struct profile *profile,
				     text_list *messages)
{
	wakeup_clear(session->to_caller);
	pthread_mutex_lock(&session->lock);
	struct session_status status = session->status;
	typeof(session->batches) batches = session->batches;

	memset(&session->batches, 0, sizeof(session->batches));
	vector_for_each(message, &session->messages)
		vector_push(messages, *message);
	session->messages.count = 0;
	pthread_mutex_unlock(&session->lock);

	vector_for_each(batch, &batches) {
		AUTO_ERROR struct error *error = profile_apply(profile, batch);

		if (error)
			vector_push(messages,
				    text_format("Samples were left out: %s", error->message));
		batch_free(batch);
	}
	vector_free(&batches);
	return status;
}

int session_command_output(const struct session *session)
{
	return session->command.output;
}

static struct session_requests *begin_request(struct session *session)
{
	pthread_mutex_lock(&session->lock);
	return &session->requests;
}

static void send_request(struct session *session)
{
	pthread_mutex_unlock(&session->lock);
	wakeup_signal(session->to_collector);
}

void session_change_settings(struct session *session, const struct settings *settings)
{
	struct session_requests *requests = begin_request(session);

	free(requests->settings);
	requests->settings = memory_copy(settings, sizeof(*settings));
	send_request(session);
}

void session_order(struct session *session, enum sampling_order order)
{
	struct session_requests *requests = begin_request(session);

	requests->has_order = true;
	requests->order = order;
	if (session->status.phase != SESSION_ENDED)
		session->status.phase =
			order == SAMPLING_STOP ? SESSION_STOPPING : SESSION_INITIALIZING;
	send_request(session);
}

void session_mark(struct session *session, uint64_t time)
{
	struct session_requests *requests = begin_request(session);

	vector_push(&requests->marks, (struct mark_record){ time });
	send_request(session);
}

void session_ask_to_end(struct session *session, bool patient)
{
	struct session_requests *requests = begin_request(session);

	requests->finish = true;
	requests->patient = patient;
	send_request(session);
}

struct error *session_finish(struct session *session)
{
	if (session->running) {
		session_ask_to_end(session, false);
		pthread_join(session->thread, NULL);
		session->running = false;
	}
	struct error *failure = session->failure;

	session->failure = NULL;
	return failure;
}

void session_free(struct session *session)
{
	if (!session)
		return;
	error_free(session_finish(session));
	sampler_set_finish(&session->samplers);
	drain_free(&session->drain);
	backend_detach(session->samplers.backend, &session->target);
	command_free(&session->command);
	sampler_set_free(&session->samplers);
	collector_free(&session->collector);
	tape_free(&session->tape);
	standing_free(&session->standing);
	vector_for_each(batch, &session->batches)
		batch_free(batch);
	vector_free(&session->batches);
	text_list_free(&session->messages);
	free(session->requests.settings);
	vector_free(&session->requests.marks);
	vector_free(&session->target.processes);
	free(session->command_line);
	file_close(&session->to_caller);
	file_close(&session->to_collector);
	pthread_mutex_destroy(&session->lock);
	/* After a start that failed, the next session's command must not inherit the raised one. */
	file_restore_open_limit(session->open_limit);
	free(session);
}
