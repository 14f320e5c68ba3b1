#include "profile/history/stack_folder.h"

#include "profile/store.h"

/* Weights only rank the stacks, so floats will do, and they take half of the room. */
struct weights {
	float *of_stack;
	double *of_function;
	struct amount all; /* of the samples, of which [unsampled] is no part */
};

static inline struct stack stack_of(const struct stack_folder *folder, uint32_t id)
{
	return folder->draft->stacks.items[id];
}

static inline uint32_t function_of(const struct stack_folder *folder, uint32_t id)
{
	return folder->draft->old->names.items[stack_of(folder, id).frame].function;
}

static inline uint32_t without_dispatch(const struct stack_folder *folder, uint32_t id)
{
	while (stack_of(folder, id).is_dispatch && stack_of(folder, id).parent != EMPTY_STACK)
		id = stack_of(folder, id).parent;
	return id;
}

static inline void weigh(const struct stack_folder *folder, struct weights *weights, uint32_t stack,
			 uint64_t weight)
{
	weights->of_stack[stack] += (float)(int64_t)weight;
	weights->of_function[function_of(folder, without_dispatch(folder, stack))] +=
		(double)(int64_t)weight;
}

static void weigh_samples(const struct stack_folder *folder, const struct measure *measure,
			  uint64_t cut, struct weights *weights)
{
	/* A copy, which no store to the weights can alias. */
	const struct sample_log log = measure->log;
	const struct logged_sample *samples = log.samples.items;

	for (size_t i = 0; i < log.samples.count; i++) {
		struct amount amount = sample_log_amount(&log, i);

		if (i + 2 * LOOK_AHEAD < log.samples.count) {
			uint32_t later = log.keys.items[samples[i + 2 * LOOK_AHEAD].key].stack;

			memory_prefetch(&weights->of_stack[later]);
			memory_prefetch(&folder->draft->stacks.items[later]);
		}
		weigh(folder, weights, log.keys.items[samples[i].key].stack, amount.weight);
		if (amount.samples || measure->record.is_span)
			amount_add(&weights->all, amount);
	}
	vector_for_each(span, &measure->index.open)
		weigh(folder, weights, log.keys.items[span->key].stack,
		      cut - MIN(span->start, cut));
}

/*
 * So many samples are rare from this level on: 1 and 2 from level 1, up to 14 from level 2. A
 * float's top byte is half of its exponent, so it is a logarithm to the base 4; that of 2 is 64.
 */
static inline uint8_t rank_of(float samples)
{
	float shifted = 2 * samples + 3;
	uint32_t bits;

	memcpy(&bits, &shifted, sizeof(bits));
	return (samples > 0) + (bits >> 24) - 64;
}

/* A parent's id is below its children's, so each weight is whole when its turn comes. */
static void rank_stacks(struct stack_folder *folder, float *weights, float samples_in_weight)
{
	const struct stack *stacks = folder->draft->stacks.items;
	uint8_t *ranks = folder->stack_ranks;

	for (size_t id = folder->count; --id > EMPTY_STACK;) {
		float weight = weights[id];

		if (id > 4 * LOOK_AHEAD)
			memory_prefetch(&weights[stacks[id - 4 * LOOK_AHEAD].parent]);
		weights[stacks[id].parent] += weight;
		ranks[id] = rank_of(weight * samples_in_weight);
	}
}

struct stack_folder stack_folder_make(struct draft *draft, const struct measure *measure,
				      uint64_t cut)
{
	size_t count = draft->stacks.count, functions = draft->old->functions.count;
	struct stack_folder folder = { draft, count, memory_new_array(uint8_t, count),
				       memory_new_array(uint8_t, functions) };
	struct weights weights = { memory_new_array(float, count),
				   memory_new_array(double, functions) };

	weigh_samples(&folder, measure, cut, &weights);
	float samples_in_weight =
		(float)MAX(weights.all.samples, 1) / (float)MAX(weights.all.weight, 1);

	rank_stacks(&folder, weights.of_stack, samples_in_weight);
	for (size_t id = 0; id < functions; id++)
		folder.function_ranks[id] =
			rank_of((float)weights.of_function[id] * samples_in_weight);
	free(weights.of_function);
	/* New memory would take longer to fault in than this takes to fill. */
	folder.kept = (void *)weights.of_stack;
	return folder;
}

size_t stack_folder_kept(const struct stack_folder *folder, unsigned int level)
{
	size_t kept = 0;

	for (size_t id = 0; id < folder->count; id++)
		kept += folder->stack_ranks[id] > level;
	return kept;
}

void stack_folder_set_level(struct stack_folder *folder, unsigned int level)
{
	const struct stack *stacks = folder->draft->stacks.items;
	const uint8_t *ranks = folder->stack_ranks;
	uint32_t *kept = folder->kept;
	size_t count = folder->count;

	stack_index_cut(folder->draft->stack_index, &folder->draft->stacks, count);
	folder->level = level;
	kept[EMPTY_STACK] = EMPTY_STACK;
	/* A root stays, however rare. */
	for (uint32_t id = EMPTY_STACK + 1; level && id < count; id++) {
		if (id + 4 * LOOK_AHEAD < count)
			memory_prefetch(&kept[stacks[id + 4 * LOOK_AHEAD].parent]);
		kept[id] = ranks[id] > level ? id : kept[stacks[id].parent] ?: id;
	}
}

static inline bool is_gap(struct stack stack)
{
	return stack.frame == TRUNCATED_FRAME && !stack.is_dispatch;
}

static inline uint32_t add_stack(struct stack_folder *folder, struct stack stack)
{
	stack_vector *stacks = &folder->draft->stacks;
	uint32_t id = stack_index_find(folder->draft->stack_index, stacks, stack);

	if (id != NO_ID)
		return id;
	stacks->items[stacks->count++] = stack;
	stack_index_add(folder->draft->stack_index, stacks, stacks->count - 1);
	return stacks->count - 1;
}

/*
 * Puts [truncated] on `onto`, for the frames from below the stack `kept` down to `last`. If tables
 * hide all of those, they hide it too.
 */
static inline uint32_t add_gap(struct stack_folder *folder, uint32_t onto, uint32_t kept,
			       uint32_t last)
{
	if (last == kept || is_gap(stack_of(folder, onto)))
		return onto;
	return add_stack(folder, (struct stack){ onto, TRUNCATED_FRAME,
						 without_dispatch(folder, last) <= kept,
						 stack_of(folder, last).allocates });
}

/* A caller's id is the lower. */
uint32_t stack_folder_fold(struct stack_folder *folder, uint32_t id)
{
	uint32_t kept = folder->level ? folder->kept[id] : id;

	if (kept == id)
		return id;
	uint32_t end = without_dispatch(folder, id), shortened = end;
	struct stack leaf = stack_of(folder, end);

	if (end <= kept || is_gap(leaf) ||
	    folder->function_ranks[function_of(folder, end)] <= folder->level)
		return add_gap(folder, kept, kept, id);
	if (leaf.parent != kept) {
		leaf.parent = add_gap(folder, kept, kept, leaf.parent);
		shortened = add_stack(folder, leaf);
	}
	return add_gap(folder, shortened, end, id);
}

void stack_folder_free(struct stack_folder *folder)
{
	free(folder->stack_ranks);
	free(folder->function_ranks);
	free(folder->kept);
}
