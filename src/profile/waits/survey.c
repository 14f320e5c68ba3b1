#include "profile/waits/survey.h"

#include "profile/store.h"
#include "profile/waits/classes.h"

/* A wait that holds a thread up stands out if it is this many times its usual one; another... */
#define UNUSUAL_HELD 4
#define UNUSUAL_OTHER 10
/* ...but not if others are this many times as long. */
#define DWARFED 8
/* So few waits have no usual length. */
#define FEW_WAITS 32
#define IDLE_PERCENT 95

static struct wait_place place_of(const struct profile *profile, struct wait_key key)
{
	struct context_record context = profile_context(profile, key.context);

	return (struct wait_place){ key, context.thread, context.object };
}

static void add_open_waits(struct wait_survey *survey, const struct measure *measure,
			   wait_amounts *totals)
{
	const struct profile *profile = survey->profile;

	vector_for_each(span, &measure->index.open) {
		struct wait_key key = { span->context, measure->log.keys.items[span->key].stack };
		struct wait_place place = place_of(profile, key);
		struct surveyed_thread *thread = &survey->threads.items[place.thread];
		struct wait wait = { { span->began, profile->end_time },
				     survey->places.count,
				     measure->state,
				     true };

		if (wait.span.from >= wait.span.to ||
		    (thread->open.is_open && thread->open.span.from > wait.span.from))
			continue;
		uint64_t length =
			measure->state == OFF_CPU_BLOCKED ? interval_length(wait.span) : 0;

		thread->open = wait;
		thread->life = interval_join(thread->life, wait.span);
		vector_push(&survey->places, place);
		vector_push(totals, (struct wait_amount){ length, length > 0, length });
	}
}

static uint64_t mean_of(struct wait_amount amount)
{
	return amount.weight / MAX(amount.count, 1);
}

static uint64_t unusual_for_held(const struct surveyed_thread *thread)
{
	struct wait_amount held = thread->blocked[WAIT_HELD], all = { 0 };

	array_for_each(amount, thread->blocked)
		wait_amount_add(&all, *amount);
	uint64_t least = UNUSUAL_HELD * MIN(mean_of(held), mean_of(all));

	if (held.count <= FEW_WAITS)
		least = MIN(least, held.longest / UNUSUAL_HELD);
	return MAX(least, held.longest / DWARFED);
}

/* Sleeps and waits for input are held against the thread's others in the same place. */
static void find_unusual_lengths(struct wait_survey *survey, const wait_amounts *totals)
{
	AUTO_FREE struct wait_amount *at_place = wait_totals_by_place(survey, totals);

	vector_for_each(place, &survey->places)
		wait_amount_add(&survey->threads.items[place->thread].blocked[place->class],
				totals->items[place - survey->places.items]);
	vector_for_each(place, &survey->places) {
		struct wait_amount alike = at_place[place - survey->places.items];
		uint64_t least =
			place->class == WAIT_HELD ?
				unusual_for_held(&survey->threads.items[place->thread]) :
				MAX(UNUSUAL_OTHER * mean_of(alike), alike.longest / DWARFED);

		vector_push(&survey->unusual, MAX(least, BRIEF_WAIT));
	}
}

void wait_survey_update(struct wait_survey *survey, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	const struct wait_log *log = &profile->waits;
	AUTO_VECTOR wait_amounts totals = { 0 };
	uint64_t period_ms = 0;

	if (survey->profile == profile && survey->revision == profile->revision)
		return;
	survey->places.count = survey->unusual.count = survey->threads.count =
		survey->sampled.count = 0;
	text_to_unsigned(profile_fact(profile, FACT_LOOK_PERIOD_MS), &period_ms);
	survey->profile = profile;
	survey->log = log;
	survey->revision = profile->revision;
	survey->look_period = MIN(period_ms, UINT32_MAX) * NS_PER_MS;
	vector_extend(&survey->threads, profile->threads.count, 0);
	for (size_t id = 0; id < log->threads.count; id++)
		survey->threads.items[id].life = log->threads.items[id].seen;
	vector_for_each(key, &log->keys)
		vector_push(&survey->places, place_of(profile, *key));
	vector_append(&totals, log->totals.items, log->totals.count);
	vector_for_each(measure, &profile->measures) {
		add_open_waits(survey, measure, &totals);
		if (measure->record.is_span && measure->state == OFF_CPU_BLOCKED)
			vector_append(&survey->sampled, measure->spans.items, measure->spans.count);
	}
	wait_classes_find(survey, &totals);
	find_unusual_lengths(survey, &totals);
}

void wait_survey_free(struct wait_survey *survey)
{
	vector_free(&survey->places);
	vector_free(&survey->unusual);
	vector_free(&survey->threads);
	vector_free(&survey->sampled);
	survey->profile = NULL;
}

const struct thread_waits *wait_survey_tracks(const struct wait_survey *survey, uint32_t thread)
{
	static const struct thread_waits none;

	return thread < survey->log->threads.count ? &survey->log->threads.items[thread] : &none;
}

uint64_t wait_survey_time_on(const struct wait_survey *survey, struct interval interval)
{
	uint64_t time = 0;

	vector_for_each(span, &survey->sampled)
		time += interval_overlap(*span, interval);
	return MIN(time, interval_length(interval));
}

bool wait_survey_only_idles(const struct wait_survey *survey, uint32_t thread)
{
	const struct surveyed_thread *surveyed = &survey->threads.items[thread];
	const struct wait_amount *blocked = surveyed->blocked;
	uint64_t idle = blocked[WAIT_INPUT].weight + blocked[WAIT_IDLE].weight;

	return blocked[WAIT_HELD].longest < BRIEF_WAIT &&
	       idle >= wait_survey_time_on(survey, surveyed->life) / 100 * IDLE_PERCENT;
}
