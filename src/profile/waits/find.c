#include "profile/waits/find.h"

#include "base/sort.h"
#include "profile/schema.h"

#define MOST_SKIPPED 3

static uint64_t waker_row(const struct profile *profile, const struct wait_place *place)
{
	const struct waker_record *waker = profile_waker(profile, place->key.waker);
	uint32_t name = waker->kind == WAKER_THREAD ? profile_thread(profile, waker->thread)->name :
						      waker->name;

	return (uint64_t)waker->kind << 61 ^
	       map64_pair(profile_text_id(profile, name), place->waker_function);
}

struct call_node waiter_caller(const struct profile *profile, struct call_node node)
{
	const struct call_tree *tree = profile_tree(profile);
	int skipped = 0;

	call_tree_for_each_outwards(caller, tree, call_tree_caller(tree, node)) {
		if (profile_function(profile, call_tree_function(tree, caller))->naming !=
		    FUNCTION_BY_RANGE)
			return caller;
		if (skipped++ == MOST_SKIPPED)
			break;
	}
	return call_tree_caller(tree, node);
}

static uint64_t waiter_row(const struct profile *profile, const struct wait_place *place)
{
	uint64_t row = profile_text_id(profile, profile_context(profile, place->key.context).call);
	struct call_node node = place->node;

	for (int i = 0; i <= WAITER_CALLERS && !call_node_is_root(node); i++) {
		row = path_hash_extended(row, call_tree_function(profile_tree(profile), node));
		node = waiter_caller(profile, node);
	}
	return row;
}

uint64_t wait_row_key(const struct wait_survey *survey, uint32_t key, enum wait_axis axis)
{
	const struct wait_place *place = wait_place(survey, key);

	if (axis == WAIT_AXIS_OBJECT)
		return place->object;
	return (axis == WAIT_AXIS_WAKER ? waker_row : waiter_row)(survey->profile, place);
}

/* A function or a binary matches where it executes, as in other tables, or as the place's own. */
static bool passes_filter(const struct filter_mask *mask, const struct filter *filter,
			  const struct wait_place *place)
{
	uint32_t stack = place->key.stack;
	uint32_t executing = call_tree_function(mask->tree, mask->tree->nodes.items[stack]);

	if (!mask->contexts[place->key.context] || (mask->stacks && !mask->stacks[stack]))
		return false;
	return !filter_narrows_code(filter) ||
	       (place->function != NO_ID &&
		(mask->functions[executing] || mask->functions[place->function]));
}

bool *wait_query_mask(const struct wait_query *query, enum wait_axis except)
{
	const struct wait_survey *survey = query->survey;
	const id_vector *firsts = &survey->log->first_contexts;
	AUTO_FILTER_MASK struct filter_mask mask = filter_mask_make(survey->profile, query->filter);
	bool *passes = memory_new_array(bool, survey->places.count);

	/* Keys do not know their CPU. */
	for (size_t context = 0; context < firsts->count; context++)
		mask.contexts[firsts->items[context]] |= mask.contexts[context];
	for (uint32_t key = 0; key < survey->places.count; key++) {
		passes[key] = passes_filter(&mask, query->filter, wait_place(survey, key));
		for (enum wait_axis axis = 0; axis < WAIT_AXIS_COUNT && passes[key]; axis++) {
			const key_vector *picks = query->picks[axis];

			if (axis != except && picks && picks->count)
				passes[key] =
					key_vector_find(picks, wait_row_key(survey, key, axis)) <
					picks->count;
		}
	}
	return passes;
}

static const struct wait *open_wait(const struct wait_survey *survey, uint32_t thread,
				    enum off_cpu_state state, struct interval interval)
{
	const struct wait *wait = &survey->threads.items[thread].open;

	return wait->is_open && wait->state == state && interval_overlap(wait->span, interval) ?
		       wait :
		       NULL;
}

struct wait_amount *waits_sum(const struct wait_survey *survey, struct interval interval)
{
	struct wait_amount *amounts = memory_new_array(struct wait_amount, survey->places.count);

	for (uint32_t thread = 0; thread < survey->log->threads.count; thread++) {
		const struct thread_waits *tracks = wait_survey_tracks(survey, thread);
		const struct wait *open = open_wait(survey, thread, OFF_CPU_BLOCKED, interval);
		uint64_t length = open ? interval_overlap(open->span, interval) : 0;

		wait_track_sum(&tracks->singles[OFF_CPU_BLOCKED], interval, amounts);
		wait_track_sum(&tracks->sums[OFF_CPU_BLOCKED], interval, amounts);
		if (open)
			amounts[open->key] = (struct wait_amount){ length, 1, length };
	}
	return amounts;
}

struct wait_amount waits_summed(const struct wait_query *query)
{
	const struct wait_survey *survey = query->survey;
	AUTO_FREE struct wait_amount *amounts =
		memory_new_array(struct wait_amount, survey->places.count);
	AUTO_FREE bool *passes = wait_query_mask(query, WAIT_AXIS_COUNT);
	struct wait_amount total = { 0 };

	vector_for_each(tracks, &survey->log->threads)
		wait_track_sum(&tracks->sums[OFF_CPU_BLOCKED], query->interval, amounts);
	for (size_t key = 0; key < survey->places.count; key++)
		if (passes[key])
			wait_amount_add(&total, amounts[key]);
	return total;
}

void waits_search(const struct wait_survey *survey, uint32_t thread, enum off_cpu_state state,
		  struct wait_search *search)
{
	const struct wait *open = open_wait(survey, thread, state, search->interval);
	struct wait_piece last = { 0 };

	if (open && wait_search_wants(search, open->key, interval_length(open->span)))
		last = (struct wait_piece){ open->span.to, open->span.from, { open->key } };
	if (last.to && search->backwards && !search->take(search, last))
		return;
	if (wait_track_search(&wait_survey_tracks(survey, thread)->singles[state], search) &&
	    last.to && !search->backwards)
		search->take(search, last);
}

static struct wait wait_of(const struct wait_survey *survey, struct wait_piece piece,
			   enum off_cpu_state state)
{
	return (struct wait){
		{ piece.from, piece.to }, piece.key, state, piece.key >= survey->log->keys.count
	};
}

/* The lower comes first. */
struct ranked_wait {
	uint64_t rank;
	struct wait wait;
};

#define TIER_SHIFT 61
#define LEFT_OUT WAIT_CLASS_COUNT /* in `class_of_key` */

/* It gathers up to twice as many as it wants, then keeps the better half and asks for more. */
struct ranking {
	struct wait_search search;
	const struct wait_survey *survey;
	bool is_by_class;
	size_t most;
	uint64_t least[WAIT_CLASS_COUNT + 1];
	VECTOR(struct ranked_wait) waits;
};

static void keep_best(struct ranking *self)
{
	vector_sort_by_leading_key(&self->waits);
	if (self->waits.count < self->most)
		return;
	self->waits.count = self->most;
	struct ranked_wait *last = vector_last(&self->waits);
	uint64_t longer = interval_length(last->wait.span) + 1, tier = last->rank >> TIER_SHIFT;

	for (enum wait_class class = 0; class < WAIT_CLASS_COUNT; class ++) {
		if (!self->is_by_class || class == tier || tier == WAIT_TIER_BRIEF)
			self->least[class] = longer;
		else
			self->least[class] = class < tier ? BRIEF_WAIT : UINT64_MAX;
	}
	self->search.shortest = MIN(longer, self->least[WAIT_HELD]);
}

static bool take_ranked(struct wait_search *search, struct wait_piece piece)
{
	struct ranking *self = container_of(search, struct ranking, search);
	struct wait wait = wait_of(self->survey, piece, OFF_CPU_BLOCKED);
	uint64_t tier = self->is_by_class ? wait_tier(self->survey, wait) : 0;

	vector_push(&self->waits,
		    (struct ranked_wait){ tier << TIER_SHIFT |
						  (LONGEST_RUN - interval_length(wait.span)),
					  wait });
	if (self->waits.count / 2 >= self->most)
		keep_best(self);
	return true;
}

/* Without `threads` it looks at all, and without `passes` all keys pass. */
static wait_vector rank_waits(const struct wait_query *query, const id_vector *threads,
			      const bool *passes, size_t most)
{
	const struct wait_survey *survey = query->survey;
	AUTO_FREE uint8_t *classes = memory_new_array(uint8_t, survey->places.count);
	struct ranking self = { { query->interval, classes, self.least, .take = take_ranked },
				survey,
				query->is_by_class,
				most,
				{ [LEFT_OUT] = UINT64_MAX } };
	wait_vector waits = { 0 };

	for (uint32_t key = 0; key < survey->places.count; key++)
		classes[key] = !passes || passes[key] ? wait_place(survey, key)->class : LEFT_OUT;
	for (uint32_t i = 0; i < (threads ? threads->count : survey->threads.count); i++)
		waits_search(survey, threads ? threads->items[i] : i, OFF_CPU_BLOCKED,
			     &self.search);
	keep_best(&self);
	vector_for_each(ranked, &self.waits)
		vector_push(&waits, ranked->wait);
	vector_free(&self.waits);
	return waits;
}

wait_vector waits_longest(const struct wait_query *query, size_t most)
{
	AUTO_FREE bool *passes = wait_query_mask(query, WAIT_AXIS_COUNT);

	return rank_waits(query, NULL, passes, most);
}

bool waits_foremost(const struct wait_survey *survey, const id_vector *threads,
		    struct interval interval, struct wait *found)
{
	AUTO_VECTOR wait_vector waits = rank_waits(
		&(struct wait_query){ survey, interval, .is_by_class = true }, threads, NULL, 1);

	if (waits.count)
		*found = waits.items[0];
	return waits.count;
}

/* A search for one wait. */
struct choice {
	struct wait_search search;
	const struct wait_survey *survey;
	enum off_cpu_state state;
	uint64_t time;
	bool has_one;
	struct wait best;
};

static bool take_widest(struct wait_search *search, struct wait_piece piece)
{
	struct choice *self = container_of(search, struct choice, search);
	struct wait wait = wait_of(self->survey, piece, self->state);
	uint64_t inside = interval_overlap(wait.span, search->interval);

	if (inside >= self->time) {
		self->best = wait;
		self->has_one = true;
		self->time = inside + 1;
	}
	return true;
}

bool waits_at(const struct wait_survey *survey, const id_vector *threads, struct interval interval,
	      struct wait *found)
{
	AUTO_FREE uint8_t *one_class = memory_new_array(uint8_t, survey->places.count);
	/*
	 * Its `time` is how much of the interval a better one must fill, and so its least length.
	 */
	struct choice self = { { interval, one_class, &self.time, .take = take_widest },
			       survey,
			       .time = 1 };

	for (self.state = 0; self.state < OFF_CPU_STATE_COUNT; self.state++)
		vector_for_each(thread, threads)
			waits_search(survey, *thread, self.state, &self.search);
	*found = self.best;
	return self.has_one;
}

static bool take_nearest(struct wait_search *search, struct wait_piece piece)
{
	struct choice *self = container_of(search, struct choice, search);

	if ((piece.from < self->time) != search->backwards)
		return true;
	if (!self->has_one || (piece.from > self->best.span.from) == search->backwards)
		self->best = wait_of(self->survey, piece, OFF_CPU_BLOCKED);
	self->has_one = true;
	return false;
}

bool waits_next(const struct wait_survey *survey, const id_vector *threads, uint64_t time,
		bool backwards, const uint64_t *least, struct wait *found)
{
	struct interval side = { backwards ? 0 : time, backwards ? time : TIME_NEVER };
	struct choice self = { { side, NULL, least, backwards, take_nearest },
			       survey,
			       .time = time };

	vector_for_each(thread, threads)
		waits_search(survey, *thread, OFF_CPU_BLOCKED, &self.search);
	*found = self.best;
	return self.has_one;
}
