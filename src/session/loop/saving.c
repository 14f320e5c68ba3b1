#include "session/loop/saving.h"

#include "base/clock.h"
#include "session/loop/batches.h"

#define LONGEST_ROTATION_DELAY (10 * NS_PER_SECOND)

void saving_stop(struct session *session)
{
	if (!spooler_is_saving(&session->spooler))
		return;
	AUTO_FREE char *name = text_copy(session->spooler.output.name);
	struct error *error = spooler_stop_saving(&session->spooler, batches_time(session));

	if (!error && session->live)
		session_say(session, text_format("Saved the run in %s", name));
	batches_check_saving(session, error);
}

static void start_saving(struct session *session)
{
	AUTO_OUTPUT_FILE struct output_file output = NO_OUTPUT_FILE;
	struct error *error =
		output_file_open_default(&output, &session->samplers.settings.general, false);

	if (!error)
		error = spooler_start_saving(&session->spooler, &output,
					     MAX(batches_time(session), 1));
	if (!error)
		session_say(session,
			    text_format("Saving the run in %s", session->spooler.output.name));
	batches_check_saving(session, error_wrap(error, "The run is not being saved"));
}

void saving_obey(struct session *session, enum sampling_order order)
{
	struct sampler_set *samplers = &session->samplers;

	batches_collect_all(session);
	sampler_set_update(samplers, &samplers->settings, false);
	batches_collect_all(session);
	batches_catch_up(session);
	saving_stop(session);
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
			collector_time(session->collector, session->run_deadline) :
			TIME_NEVER;
	pthread_mutex_unlock(&session->lock);
	batches_flush(session, false);
}

/*
 * Ends one file of a series and starts the next. The samplers run on, and what they
 * bring after `collected_until` waits in the queue for the next file.
 */
static void rotate(struct session *session)
{
	AUTO_OUTPUT_FILE struct output_file output = NO_OUTPUT_FILE;

	batches_collect_all(session);
	sampler_set_take_readings(&session->samplers);
	batches_collect_all(session);
	sampler_set_end_file(&session->samplers, session->collected_until);
	batches_catch_up(session);
	batches_check_saving(session, spooler_end_run(&session->spooler, batches_time(session)));
	if (session->failure)
		return;
	uint64_t start = session->collected_until;
	uint64_t time_of_day = clock_read(CLOCK_REALTIME) - (clock_now() - start);

	/* Without a next file the run ends in this one, which then says why. */
	session->failure = file_series_open_next(session->series, time_of_day, &output);
	if (session->failure)
		return;
	session->failure = spooler_start_saving(&session->spooler, &output, 0);
	carry_over_restart(&session->carry_over, collector_recorder(session->collector));
	vector_push(&collector_recorder(session->collector)->batch.origins,
		    (struct origin_record){ time_of_day });
	collector_set_start(session->collector, start);
	batches_flush(session, false);
}

uint64_t saving_rotate_if_due(struct session *session)
{
	uint64_t period = session->series->period, now = clock_now();

	if (!session->next_rotation)
		session->next_rotation = collector_start(session->collector) + period;
	/* The last file is a little longer, rather than followed by a sliver. */
	if (session->next_rotation + period / 10 >= session->deadline)
		return TIME_NEVER;
	if (now < session->next_rotation)
		return session->next_rotation;
	/* A rotation waits for the lines of its samples, and nothing is collected meanwhile. */
	if (now < session->next_rotation + MIN(period / 4, LONGEST_ROTATION_DELAY) &&
	    !batches_take_names(session, true) && collector_awaits_lines(session->collector))
		return now;
	rotate(session);
	/* A late rotation skips a turn that would follow it closely. */
	session->next_rotation +=
		((now + period / 2 - session->next_rotation) / period + 1) * period;
	return now;
}
