/* Takes a batch's spans into their measure's log, and into the log of waits by thread. */
#include "profile/store.h"

void measure_add_sum(struct measure *measure, struct interval period, struct sample_key what,
		     struct amount amount)
{
	uint64_t earliest = coarse_time_end(&measure->log.coarse);
	struct interval kept = { MAX(period.from, earliest), MAX(period.to, earliest + 1) };

	amount.weight = interval_share(period, kept, amount.weight);
	span_index_add_sum(&measure->index, &measure->log, kept, what, amount);
}

void waits_apply(struct profile *profile, const struct sample_record *sample,
		 struct sample_key what, const struct wait_record *record)
{
	struct measure *measure = &profile->measures.items[sample->measure];
	/* In an excerpt, a span may have begun before the run. */
	uint64_t time = sample->time, weight = MIN(sample->weight, time);
	struct logged_wait wait = { { time - weight, time },
				    { weight, 1, weight },
				    { what.context, what.stack },
				    measure->state };

	if (record) {
		wait.key.waker = record->waker;
		wait.key.waker_stack = profile_own_stack(profile, record->waker_stack);
		wait.is_sum = record->spread && time && weight <= LONGEST_SPREAD;
	}
	if (wait.is_sum) {
		wait.span.from = time - MAX(weight, MIN(record->spread, MIN(time, LONGEST_SPREAD)));
		wait.amount = (struct wait_amount){ weight, record->count, record->length };
		measure_add_sum(measure, wait.span, what, (struct amount){ record->count, weight });
	} else if (weight) {
		measure_add_sample(measure, time, what, weight);
	} else {
		span_index_close(&measure->index, what.context,
				 MAX(time, coarse_time_end(&measure->log.coarse)));
		return;
	}
	measure->totals.sampled += weight;
	if (profile_node(profile, what.stack).truncated)
		amount_add(&measure->totals.truncated,
			   (struct amount){ wait.amount.count, weight });
	wait_log_add(&profile->waits, profile, wait);
}
