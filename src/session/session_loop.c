/* The collecting thread of a session. */
#include <errno.h>
#include <poll.h>

#include "base/clock.h"
#include "base/file.h"
#include "session/session_state.h"

/* A screen wants news often. A file wants large chunks, but loses the last one in a crash. */
#define LIVE_FLUSH_PERIOD (100 * NS_PER_MS)
#define FILE_FLUSH_PERIOD (500 * NS_PER_MS)
#define PATIENT_WAIT_MS 50
#define DOWNLOAD_GRACE (2 * NS_PER_SECOND) /* once the user has asked to finish */
#define LONGEST_ROTATION_DELAY (10 * NS_PER_SECOND)
#define JIT_PERIOD (50 * NS_PER_MS)

static void say(struct session *session, char *message)
{
	pthread_mutex_lock(&session->lock);
	vector_push(&session->messages, text_make_safe(message));
	pthread_mutex_unlock(&session->lock);
}

/* A recording ends where it cannot be written. A live session says so, and goes on. */
static void check_saving(struct session *session, struct error *error)
{
	if (error && session->live) {
		say(session, error_on_one_line(error));
		error_free(error);
	} else if (error && error->system_code == EPIPE) {
		/* That is how a viewer says that it has seen enough. */
		pthread_mutex_lock(&session->lock);
		session->status.reader_has_left = session->requests.finish = true;
		pthread_mutex_unlock(&session->lock);
		wakeup_signal(session->to_collector);
		error_free(error);
	} else {
		session->failure = error_first(session->failure, error);
	}
}

static uint64_t collected_time(const struct session *session)
{
	return collector_time(&session->collector, session->collected_until);
}

static bool take_names(struct session *session, bool last)
{
	struct user_names *names = &session->collector.stacks.user;
	bool has_all = user_names_catch_up(names, &session->collector.recorder, last);

	if (names->downloads.problem)
		say(session, names->downloads.problem);
	names->downloads.problem = NULL;
	return has_all;
}

static void flush(struct session *session, bool last)
{
	struct jit_names *jit = &session->collector.stacks.jit;

	take_names(session, false);
	jit_names_catch_up(jit, last);
	vector_for_each(advice, &jit->advice.news)
		say(session, *advice);
	jit->advice.news.count = 0;
	tasks_state_unreadable(&session->collector.tasks);
	struct batch batch = recorder_take(&session->collector.recorder, collected_time(session));
	bool had_spool = !session->tape.spool_failure;
	bool is_watched = session->live || session->tape.output.is_stream;

	batch.last = last && session->live;
	if (session->series)
		standing_note(&session->standing, &batch);
	check_saving(session, tape_add(&session->tape, &batch));
	if (had_spool && session->tape.spool_failure)
		say(session, text_format("What follows cannot be saved: %s",
					 session->tape.spool_failure->message));
	session->next_flush = clock_now() + (is_watched ? LIVE_FLUSH_PERIOD : FILE_FLUSH_PERIOD);

	pthread_mutex_lock(&session->lock);
	session->status.samples += batch.samples.count;
	vector_for_each(loss, &batch.losses)
		session->status.lost += loss->lost;
	session->status.spool_size = session->tape.spool.size;
	session->status.saving = tape_is_saving(&session->tape);
	if (session->live)
		vector_push(&session->batches, batch);
	else
		batch_free(&batch);
	pthread_mutex_unlock(&session->lock);
	wakeup_signal(session->to_caller);
}

void session_accept(struct event_sink *sink, const struct event *event)
{
	struct session *session = container_of(sink, struct session, sink);

	if (event->kind == EVENT_NOTICE) {
		recorder_fact(&session->collector.recorder, "notice", event->name);
		say(session, text_copy(event->name));
		return;
	}
	bool followed = sampler_set_follow(&session->samplers, event);

	if (!followed)
		session->collector.sink.accept(&session->collector.sink, event);
	if (event->kind == EVENT_FORK || event->kind == EVENT_EXEC || event->kind == EVENT_RENAME ||
	    event->kind == EVENT_EXIT)
		sampler_set_notice(&session->samplers, event);
	if (event->kind == EVENT_SAMPLE && !followed)
		sampler_set_observe(&session->samplers, &event->sample);
	if (recorder_is_full(&session->collector.recorder))
		flush(session, false);
}

static void collect(struct session *session)
{
	uint64_t until = event_queue_take(&session->drain.queue, &session->sink);

	session->collected_until = MAX(session->collected_until, until);
	vector_for_each(warning, &session->collector.tasks.warnings)
		say(session, *warning);
	session->collector.tasks.warnings.count = 0;
}

static bool is_asked_to_finish(struct session *session)
{
	pthread_mutex_lock(&session->lock);
	bool asked = session->requests.finish;

	pthread_mutex_unlock(&session->lock);
	return asked;
}

/* Lines and inlined functions are still on their way for the last samples. */
static void await_lines(struct session *session)
{
	struct user_names *names = &session->collector.stacks.user;

	for (take_names(session, false); !user_names_only_download(names);) {
		if (!take_names(session, true))
			flush(session, false);
	}
}

static void await_downloads(struct session *session, bool last)
{
	struct downloads *downloads = &session->collector.stacks.user.downloads;
	uint64_t start = clock_now(), grace = session->live ? 0 : DOWNLOAD_GRACE;

	for (bool told = session->live; !take_names(session, true); flush(session, last)) {
		if (is_asked_to_finish(session) && clock_now() >= start + grace)
			downloads_abandon(downloads);
		if (!told && downloads_are_pending(downloads) &&
		    clock_now() > start + DOWNLOAD_GRACE) {
			say(session, text_copy("Waiting for debuginfod; Ctrl-C gives up"));
			told = true;
		}
	}
}

/* A sampler that is about to stop must have heard of all that has happened. */
static void collect_all(struct session *session)
{
	drain_step(&session->drain);
	collect(session);
}

/* Brings the tape and the caller up to this moment. */
static void catch_up(struct session *session)
{
	collect_all(session);
	jit_names_catch_up(&session->collector.stacks.jit, true);
	await_lines(session);
	flush(session, false);
}

static void stop_saving(struct session *session)
{
	if (!tape_is_saving(&session->tape))
		return;
	AUTO_FREE char *name = text_copy(session->tape.output.name);
	struct error *error = tape_stop_saving(&session->tape, collected_time(session));

	if (!error && session->live)
		say(session, text_format("Saved the run in %s", name));
	check_saving(session, error);
}

static void start_saving(struct session *session)
{
	AUTO_OUTPUT_FILE struct output_file output = NO_OUTPUT_FILE;
	struct error *error =
		output_file_open_default(&output, &session->samplers.settings.general, false);

	if (!error)
		error = tape_start_saving(&session->tape, &output, MAX(collected_time(session), 1));
	if (!error)
		say(session, text_format("Saving the run in %s", session->tape.output.name));
	check_saving(session, error_wrap(error, "The run is not being saved"));
}

/* A start also stops first, so that a saved run has its own first readings. */
static void obey(struct session *session, enum sampling_order order)
{
	struct sampler_set *samplers = &session->samplers;

	collect_all(session);
	sampler_set_update(samplers, &samplers->settings, false);
	catch_up(session);
	stop_saving(session);
	session->run_deadline = TIME_NEVER;
	if (order != SAMPLING_STOP) {
		start_saving(session);
		sampler_set_update(samplers, &samplers->settings, true);
	}
	if (order == SAMPLING_START_TIMED)
		session->run_deadline =
			clock_now() + samplers->settings.general.profiling_period * NS_PER_SECOND;

	pthread_mutex_lock(&session->lock);
	session->status.phase = order == SAMPLING_STOP ? SESSION_IDLE : SESSION_PROFILING;
	session->status.stops_at =
		order == SAMPLING_START_TIMED ?
			collector_time(&session->collector, session->run_deadline) :
			TIME_NEVER;
	pthread_mutex_unlock(&session->lock);
	flush(session, false);
}

/*
 * Ends one file of a series and starts the next. The sources of samples run on, and what they
 * bring after `collected_until` waits in the queue for the next file.
 */
static void rotate(struct session *session)
{
	AUTO_OUTPUT_FILE struct output_file output = NO_OUTPUT_FILE;

	collect_all(session);
	sampler_set_before_new_ids(&session->samplers);
	catch_up(session);
	stop_saving(session);
	if (session->failure)
		return;
	uint64_t start = session->collected_until;
	uint64_t time_of_day = clock_read(CLOCK_REALTIME) - (clock_now() - start);

	session->failure = file_series_open_next(session->series, time_of_day, &output) ?:
				   tape_start_saving(&session->tape, &output, 0);
	standing_restart(&session->standing, &session->collector.recorder);
	vector_push(&session->collector.recorder.batch.origins,
		    (struct origin_record){ time_of_day });
	collector_restart(&session->collector, start);
	sampler_set_after_new_ids(&session->samplers);
	flush(session, false);
}

/* Returns when to look again. */
static uint64_t rotate_if_due(struct session *session)
{
	uint64_t period = session->series->period, now = clock_now();

	if (!session->next_rotation)
		session->next_rotation = session->collector.start + period;
	/* The last file is a little longer, rather than followed by a sliver. */
	if (session->next_rotation + period / 10 >= session->deadline)
		return TIME_NEVER;
	if (now < session->next_rotation)
		return session->next_rotation;
	/* A rotation waits for the lines of its samples, and nothing is collected meanwhile. */
	if (now < session->next_rotation + MIN(period / 4, LONGEST_ROTATION_DELAY) &&
	    !take_names(session, true) &&
	    !user_names_only_download(&session->collector.stacks.user))
		return now;
	rotate(session);
	/* A late rotation skips a turn that would follow it closely. */
	session->next_rotation +=
		((now + period / 2 - session->next_rotation) / period + 1) * period;
	return now;
}

/* The CPU load sampler is always on: where its event cannot be sampled, it goes back to time. */
static void change_settings(struct session *session, struct settings *settings)
{
	struct sampler_set *samplers = &session->samplers;

	collect_all(session);
	sampler_set_update(samplers, settings, samplers->sampling);
	const struct error *failure = samplers->samplers[SAMPLER_GPP].failure;

	if (failure && *settings->gpp.event) {
		say(session, text_format("Sampling on time instead: %.*s",
					 (int)strcspn(failure->message, "\n"), failure->message));
		*settings->gpp.event = '\0';
		sampler_set_update(samplers, settings, samplers->sampling);
	}
	flush(session, false);
}

/* Returns whether the session was asked to finish. */
static bool serve_requests(struct session *session)
{
	pthread_mutex_lock(&session->lock);
	struct session_requests requests = session->requests;

	session->requests =
		(struct session_requests){ .finish = requests.finish, .patient = requests.patient };
	pthread_mutex_unlock(&session->lock);

	if (requests.marks.count)
		check_saving(session, tape_add_marks(&session->tape, &requests.marks));
	if (requests.settings)
		change_settings(session, requests.settings);
	if (requests.has_order)
		obey(session, requests.order);
	free(requests.settings);
	vector_free(&requests.marks);
	return requests.finish;
}

static bool target_has_ended(struct session *session)
{
	struct target *target = &session->target;

	if (target->kind == TARGET_COMMAND)
		return target->exited = command_has_ended(&session->command, &target->usage);
	return target->kind == TARGET_PROCESSES && !target->processes.count;
}

/* Lets go of the stacks that it knows, here and for whoever keeps the profile. */
static void forget_stacks_if_many(struct session *session)
{
	struct recorder *recorder = &session->collector.recorder;

	if (!recorder_has_too_many_stacks(recorder,
					  session->samplers.settings.general.history_mb << 20))
		return;
	collect_all(session);
	/* Only the wait sampler holds on to stacks. */
	bool held = session->samplers.samplers[SAMPLER_WAIT].sampler;

	if (held)
		sampler_set_before_new_ids(&session->samplers);
	recorder_forget_stacks(recorder);
	flush(session, false);
	if (held)
		sampler_set_after_new_ids(&session->samplers);
}

/* One round of the thread's work. Returns when the next is due, or TIME_NEVER at the end. */
static uint64_t step(struct session *session)
{
	collect(session);
	bool more_to_read = tasks_tend(&session->collector.tasks, session->collected_until);

	if (serve_requests(session) || session->failure || target_has_ended(session) ||
	    clock_now() >= session->deadline)
		return TIME_NEVER;
	if (clock_now() >= session->run_deadline)
		obey(session, SAMPLING_STOP);
	forget_stacks_if_many(session);
	uint64_t next_rotation = session->series ? rotate_if_due(session) : TIME_NEVER;
	uint64_t next = sampler_set_poll(&session->samplers);

	next = MIN(next, next_rotation);
	if (clock_now() >= session->next_flush)
		flush(session, false);
	next = MIN(MIN(next, session->next_flush), MIN(session->deadline, session->run_deadline));
	/* A JIT's map has no times, so its code is named while the samples are fresh. */
	if (session->collector.stacks.jit.processes.count)
		next = MIN(next, clock_now() + JIT_PERIOD);
	return more_to_read ? 0 : next;
}

/* Ctrl-C has reached the command too, which may want to clean up. Returns whether that was so. */
static bool wait_for_command(struct session *session)
{
	for (bool waited = false;; waited = true) {
		pthread_mutex_lock(&session->lock);
		bool patient = session->requests.patient;

		pthread_mutex_unlock(&session->lock);
		if (!patient || !session->command.pid || command_has_ended(&session->command, NULL))
			return waited;
		poll(&(struct pollfd){ session->command.ended, POLLIN }, 1, PATIENT_WAIT_MS);
		/* This keeps the list of its processes true. */
		collect(session);
		batch_free(&session->collector.recorder.batch);
	}
}

static void finish(struct session *session)
{
	collect_all(session);
	uint64_t end = clock_now();

	sampler_set_finish(&session->samplers);
	collect_all(session);
	session->collected_until = end;
	await_lines(session);
	if (tape_is_saving(&session->tape))
		await_downloads(session, false);
	flush(session, true);
	stop_saving(session);

	bool waited = wait_for_command(session);

	command_end(&session->command, &session->target.processes);
	drain_remove(&session->drain, session->task_source);
	session->task_source->operations->close(session->task_source);
	backend_detach(session->samplers.backend, &session->target);

	pthread_mutex_lock(&session->lock);
	session->status.phase = SESSION_ENDED;
	session->status.saving = session->status.command_running = false;
	session->status.command_was_ended = session->command.stopped_by_pitop;
	session->status.command_status =
		session->command.stopped_by_pitop && !waited ? 0 : session->command.status;
	pthread_mutex_unlock(&session->lock);
	wakeup_signal(session->to_caller);
	drain_stop(&session->drain);
	/* The screens show the whole run by now, and its names can still improve. */
	if (!is_asked_to_finish(session) &&
	    downloads_are_pending(&session->collector.stacks.user.downloads)) {
		await_downloads(session, true);
		flush(session, true);
	}
}

void *session_loop(void *argument)
{
	struct session *session = argument;
	struct pollfd waits[] = { { session->to_collector, POLLIN },
				  { session->drain.queue.wakeup, POLLIN },
				  { session->command.ended, POLLIN } };

	pthread_setname_np(pthread_self(), "pitop-collect");
	for (uint64_t next; (next = step(session)) != TIME_NEVER;) {
		poll(waits, ARRAY_SIZE(waits), clock_timeout_ms(next));
		if (waits[0].revents)
			wakeup_clear(session->to_collector);
	}
	finish(session);
	return NULL;
}
