#include "profile/waits/log.h"

#include "profile/store.h"

/* So many pieces are sorted with any batch, which is far more than come late in a real run. */
#define HURRIED_DISORDER 4096

/* A key, with its totals, its slot, its place in the index and what queries make of it. */
#define BYTES_PER_KEY 112

static uint32_t find_first_context(struct wait_log *log, const struct profile *profile,
				   uint32_t context)
{
	for (uint32_t id = log->first_contexts.count; id <= context; id++) {
		struct context_record record = profile_context(profile, id);
		uint32_t cause = map64_intern(&log->causes, map64_pair(record.object, record.call),
					      log->causes.count);

		vector_push(
			&log->first_contexts,
			map64_intern(&log->first_of_cause, map64_pair(record.thread, cause), id));
	}
	return log->first_contexts.items[context];
}

static uint64_t hash_of(struct wait_key key)
{
	uint64_t mixed = (map64_pair(key.context, key.stack) ^ hash_secret) * MAP64_MULTIPLIER;

	return (mixed ^ mixed >> 29) + map64_pair(key.waker, key.waker_stack);
}

uint32_t wait_log_key(struct wait_log *log, struct wait_key key)
{
	uint32_t id = map64_get(&log->key_of_hash, hash_of(key));

	if (id != NO_ID && !memcmp(&log->keys.items[id], &key, sizeof(key)))
		return id;
	map64_set(&log->key_of_hash, hash_of(key), log->keys.count);
	vector_push(&log->keys, key);
	vector_extend(&log->totals, log->keys.count, 0);
	vector_extend(&log->slots, log->keys.count, 0);
	return log->keys.count - 1;
}

struct thread_waits *wait_log_see(struct wait_log *log, uint32_t thread, struct interval time)
{
	vector_extend(&log->threads, (size_t)thread + 1, 0);
	struct thread_waits *waits = &log->threads.items[thread];

	waits->seen = waits->seen.to ? interval_join(waits->seen, time) : time;
	return waits;
}

void wait_log_add(struct wait_log *log, const struct profile *profile, struct logged_wait wait)
{
	uint32_t thread = profile_context(profile, wait.key.context).thread;
	struct thread_waits *waits = wait_log_see(log, thread, wait.span);

	wait.key.context = find_first_context(log, profile, wait.key.context);
	if (wait.state == OFF_CPU_RUNNABLE)
		wait.key = (struct wait_key){ wait.key.context };
	uint32_t key = wait_log_key(log, wait.key);

	if (wait.state == OFF_CPU_BLOCKED)
		wait_amount_add(&log->totals.items[key], wait.amount);
	if (wait.is_sum)
		wait_track_add_sum(&waits->sums[wait.state], wait.span,
				   (struct wait_part){ wait.amount, key });
	else
		wait_track_add(&waits->singles[wait.state], wait.span, key);
	if (!waits->is_unsettled)
		vector_push(&log->unsettled, thread);
	waits->is_unsettled = true;
}

void wait_log_settle(struct wait_log *log, bool in_a_hurry)
{
	vector_for_each(thread, &log->unsettled) {
		struct thread_waits *waits = &log->threads.items[*thread];

		waits->is_unsettled = false;
		for (int state = 0; state < OFF_CPU_STATE_COUNT; state++) {
			if (in_a_hurry &&
			    wait_track_disorder(&waits->singles[state]) > HURRIED_DISORDER)
				waits->is_unsettled = true;
			else
				wait_track_settle(&waits->singles[state], log->slots.items);
			wait_track_settle(&waits->sums[state], log->slots.items);
		}
	}
	size_t left = 0;

	vector_for_each(thread, &log->unsettled)
		if (log->threads.items[*thread].is_unsettled)
			log->unsettled.items[left++] = *thread;
	log->unsettled.count = left;
}

void wait_log_renumber_stacks(struct wait_log *log, const uint32_t *ids)
{
	map64_clear(&log->key_of_hash);
	vector_for_each(key, &log->keys) {
		key->stack = ids[key->stack];
		key->waker_stack = ids[key->waker_stack];
		map64_set(&log->key_of_hash, hash_of(*key), key - log->keys.items);
	}
}

void wait_log_exchange(struct wait_log *log, struct wait_log *parts)
{
	SWAP(log->keys, parts->keys);
	SWAP(log->key_of_hash, parts->key_of_hash);
	if (!parts->threads.count)
		return;
	SWAP(log->threads, parts->threads);
	SWAP(log->totals, parts->totals);
	SWAP(log->slots, parts->slots);
}

size_t wait_log_size(const struct wait_log *log)
{
	size_t size = log->keys.count * BYTES_PER_KEY;

	vector_for_each(waits, &log->threads)
		for (int state = 0; state < OFF_CPU_STATE_COUNT; state++)
			size += wait_track_size(&waits->singles[state]) +
				wait_track_size(&waits->sums[state]);
	return size;
}

size_t wait_log_fixed_size(const struct wait_log *log)
{
	return log->threads.count * sizeof(struct thread_waits) +
	       log->first_contexts.count * sizeof(uint32_t) + map64_size(&log->causes) +
	       map64_size(&log->first_of_cause);
}

void wait_log_free(struct wait_log *log)
{
	vector_for_each(waits, &log->threads) {
		for (int state = 0; state < OFF_CPU_STATE_COUNT; state++) {
			wait_track_free(&waits->singles[state]);
			wait_track_free(&waits->sums[state]);
		}
	}
	vector_free(&log->threads);
	vector_free(&log->keys);
	map64_free(&log->key_of_hash);
	vector_free(&log->totals);
	vector_free(&log->slots);
	vector_free(&log->first_contexts);
	map64_free(&log->causes);
	map64_free(&log->first_of_cause);
	vector_free(&log->unsettled);
}
