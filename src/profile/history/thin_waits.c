#include "profile/history/thin_waits.h"

#include "base/sort.h"

/* A single wait with its share of digests and keys, and the same for a part of a period. */
#define BYTES_PER_SINGLE 64
#define BYTES_PER_PART 96

/* Worth goes in quarters of a doubling, from a nanosecond in a century to the reverse. */
#define STEPS_PER_DOUBLING 4
#define WORTHS (2 * 64 * STEPS_PER_DOUBLING)

/* A period lasts up to its age divided by two to this power. Each further try halves them. */
#define FINEST_GRAIN 10

struct thinning {
	const struct wait_log *log;
	uint64_t now;
	unsigned int least_worth; /* of a wait that stays single */
	int grain;
	uint64_t least_weight; /* of a key that keeps its stacks and its waker in sums */
	struct wait_log fresh;
};

static unsigned int logarithm(uint64_t value)
{
	unsigned int high = 63 - __builtin_clzll(value | 1);

	return high * STEPS_PER_DOUBLING + (high < 2 ? 0 : (value >> (high - 2)) & 3);
}

static uint64_t age_of(const struct thinning *self, uint64_t time)
{
	return self->now - MIN(time, self->now) + NS_PER_SECOND;
}

/* Its length divided by its age. */
static unsigned int worth_of(const struct thinning *self, const struct wait_piece *wait)
{
	return WORTHS / 2 + logarithm(wait->to - wait->from) - logarithm(age_of(self, wait->to));
}

static void choose_least_worth(struct thinning *self, size_t most)
{
	size_t counts[WORTHS] = { 0 }, kept = 0;

	vector_for_each(waits, &self->log->threads)
		array_for_each(track, waits->singles)
			vector_for_each(wait, &track->pieces)
				counts[worth_of(self, wait)]++;
	for (self->least_worth = WORTHS; self->least_worth; self->least_worth--) {
		kept += counts[self->least_worth - 1];
		if (kept > most)
			break;
	}
}

/* The end of the new period that holds the moment before this time. */
static uint64_t border_after(const struct thinning *self, uint64_t time)
{
	int bits = (int)(logarithm(age_of(self, time)) / STEPS_PER_DOUBLING) - self->grain;

	return bits >= 62 ? UINT64_MAX : ((time - 1) | ((1ULL << bits) - 1)) + 1;
}

/* A new period while its parts are gathered. Their keys are still the old ones. */
struct gathering {
	struct interval period;
	wait_parts parts;
	struct map64 place_of_key;
};

static void gather(const struct thinning *self, struct gathering *into, struct wait_piece piece,
		   struct wait_part part)
{
	const struct wait_log *log = self->log;
	struct interval span = { piece.from, piece.to };
	bool is_folded = log->totals.items[part.key].weight < self->least_weight;
	uint32_t place = map64_intern(&into->place_of_key,
				      is_folded ? map64_pair(1, log->keys.items[part.key].context) :
						  part.key,
				      into->parts.count);

	into->period = into->parts.count ? interval_join(into->period, span) : span;
	if (place == into->parts.count)
		vector_push(&into->parts, (struct wait_part){ .key = part.key });
	wait_amount_add(&into->parts.items[place].amount, part.amount);
}

static uint32_t fresh_key(struct thinning *self, struct wait_key key, enum off_cpu_state state,
			  struct wait_amount amount)
{
	uint32_t id = wait_log_key(&self->fresh, key);

	if (state == OFF_CPU_BLOCKED)
		wait_amount_add(&self->fresh.totals.items[id], amount);
	return id;
}

static void add_period(struct thinning *self, const struct gathering *gathered,
		       enum off_cpu_state state, struct wait_track *sums)
{
	vector_for_each(part, &gathered->parts) {
		struct wait_key key = self->log->keys.items[part->key];

		if (self->log->totals.items[part->key].weight < self->least_weight)
			key = (struct wait_key){ key.context };
		wait_track_add_sum(sums, gathered->period,
				   (struct wait_part){ part->amount,
						       fresh_key(self, key, state, part->amount) });
	}
}

static uint64_t end_at(const struct wait_track *track, size_t index)
{
	return index < track->pieces.count ? track->pieces.items[index].to : UINT64_MAX;
}

/* Returns how many parts the new periods have. Without `into` it only counts them. */
static size_t sum_anew(struct thinning *self, const struct thread_waits *waits,
		       enum off_cpu_state state, struct wait_track *into)
{
	const struct wait_track *singles = &waits->singles[state], *sums = &waits->sums[state];
	struct gathering gathering = { 0 };
	size_t single = 0, period = 0, count = 0;

	while (single < singles->pieces.count || period < sums->pieces.count) {
		uint64_t border =
			border_after(self, MIN(end_at(singles, single), end_at(sums, period)));

		for (; single < singles->pieces.count && end_at(singles, single) <= border;
		     single++) {
			struct wait_piece wait = singles->pieces.items[single];

			if (worth_of(self, &wait) < self->least_worth)
				gather(self, &gathering, wait,
				       (struct wait_part){ wait_piece_amount(wait), wait.key });
		}
		for (; period < sums->pieces.count && end_at(sums, period) <= border; period++)
			for (size_t part = sums->pieces.items[period].first_part;
			     part < wait_track_end_part(sums, period); part++)
				gather(self, &gathering, sums->pieces.items[period],
				       sums->parts.items[part]);
		if (into)
			add_period(self, &gathering, state, into);
		count += gathering.parts.count;
		gathering.parts.count = 0;
		map64_free(&gathering.place_of_key);
	}
	vector_free(&gathering.parts);
	return count;
}

static bool sums_fit(struct thinning *self, size_t most)
{
	size_t count = 0;

	vector_for_each(waits, &self->log->threads)
		for (int state = 0; state < OFF_CPU_STATE_COUNT && count <= most; state++)
			count += sum_anew(self, waits, state, NULL);
	return count <= most;
}

/* The weight from which there are at most so many keys. */
static uint64_t weight_of_rank(const struct wait_log *log, size_t most)
{
	AUTO_VECTOR time_vector weights = { 0 };

	vector_for_each(total, &log->totals)
		vector_push(&weights, total->weight);
	vector_sort_by_leading_key(&weights);
	return weights.count > most ? weights.items[weights.count - most - 1] + 1 : 0;
}

/* At the last try a track has one period. */
static void choose_grain(struct thinning *self, size_t most_parts, size_t most_keys)
{
	self->least_weight = weight_of_rank(self->log, MIN(most_parts / 4, most_keys));
	for (self->grain = FINEST_GRAIN; self->grain >= 0; self->grain -= 3)
		if (sums_fit(self, most_parts))
			return;
	self->grain = -64;
}

static void thin_tracks(struct thinning *self, const struct thread_waits *waits,
			enum off_cpu_state state, struct thread_waits *into)
{
	struct wait_track *singles = &into->singles[state], *sums = &into->sums[state];

	sum_anew(self, waits, state, sums);
	vector_for_each(wait, &waits->singles[state].pieces)
		if (worth_of(self, wait) >= self->least_worth)
			wait_track_add(singles, (struct interval){ wait->from, wait->to },
				       fresh_key(self, self->log->keys.items[wait->key], state,
						 wait_piece_amount(*wait)));
	wait_track_settle(singles, self->fresh.slots.items);
	wait_track_settle(sums, self->fresh.slots.items);
}

struct wait_log thin_waits(const struct wait_log *log, uint64_t now, size_t budget,
			   size_t most_keys)
{
	struct thinning self = { log, now };

	if (wait_log_size(log) <= budget && log->keys.count <= most_keys) {
		vector_append(&self.fresh.keys, log->keys.items, log->keys.count);
		return self.fresh;
	}
	choose_least_worth(&self, MIN(budget * 2 / 3 / BYTES_PER_SINGLE, most_keys / 2));
	choose_grain(&self, budget / 3 / BYTES_PER_PART, most_keys / 2);
	vector_for_each(waits, &log->threads) {
		vector_push(&self.fresh.threads, (struct thread_waits){ .seen = waits->seen });
		for (int state = 0; state < OFF_CPU_STATE_COUNT; state++)
			thin_tracks(&self, waits, state, vector_last(&self.fresh.threads));
	}
	return self.fresh;
}
