#include "profile/history/stack_folder.h"

#include "profile/history/stack_sweep.h"
#include "profile/store.h"

/* Past the log's end, that of its last sample. */
static inline uint32_t stack_at(const struct sample_log *log, size_t position)
{
	return log->keys.items[log->samples.items[MIN(position, log->samples.count - 1)].key].stack;
}

static inline struct stack stack_of(const struct stack_folder *folder, uint32_t id)
{
	return folder->draft->parts->stacks.items[id];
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

static void weigh_samples(struct stack_folder *folder, const struct measure *measure, uint64_t cut)
{
	const struct sample_log *log = &measure->log;
	const uint32_t *joined = folder->draft->joined.items;
	uint64_t *totals = folder->totals;

	for (size_t i = 0; i < log->samples.count; i++) {
		struct amount amount = sample_log_amount(log, i);

		memory_prefetch(&joined[stack_at(log, i + 2 * LOOK_AHEAD)]);
		memory_prefetch(&totals[joined[stack_at(log, i + LOOK_AHEAD)]]);
		totals[joined[stack_at(log, i)]] += amount.weight;
		/* Stacks are rare by the weight of a sample, of which [unsampled] is no part. */
		if (amount.samples || measure->record.is_span)
			amount_add(&folder->all, amount);
	}
	vector_for_each(span, &measure->index.open)
		totals[joined[log->keys.items[span->key].stack]] += cut - MIN(span->start, cut);
}

static inline bool is_gap(struct stack stack)
{
	return stack.frame == TRUNCATED_FRAME && !stack.is_dispatch;
}

struct stack_folder stack_folder_make(struct draft *draft, const struct measure *measure,
				      uint64_t cut)
{
	size_t count = draft->parts->stacks.count;
	struct stack_folder folder = { draft, count, .totals = memory_new_array(uint64_t, count),
				       .self_weights = memory_new_array(
					       uint64_t, draft->old->functions.count),
				       .is_wanted = memory_new_array(bool, count) };

	weigh_samples(&folder, measure, cut);
	for (uint32_t id = EMPTY_STACK + 1; id < count; id++) {
		struct stack stack = stack_of(&folder, id);

		if (folder.totals[id])
			folder.self_weights[function_of(&folder, without_dispatch(&folder, id))] +=
				folder.totals[id];
		if (stack.parent != EMPTY_STACK &&
		    (stack.frame == TRUNCATED_FRAME ||
		     stack_of(&folder, stack.parent).frame == TRUNCATED_FRAME))
			map64_set(&folder.steps, map64_pair(stack.parent, stack_step(stack)), id);
	}
	for (size_t id = count; id-- > EMPTY_STACK + 1;)
		folder.totals[stack_of(&folder, id).parent] += folder.totals[id];
	return folder;
}

static uint32_t add_stack(struct stack_folder *folder, struct stack stack)
{
	typeof(folder->draft->parts->stacks) *stacks = &folder->draft->parts->stacks;
	uint32_t id = map64_intern(&folder->steps, map64_pair(stack.parent, stack_step(stack)),
				   stacks->count);

	if (id == stacks->count)
		vector_push(stacks, stack);
	return id;
}

/*
 * Puts [truncated] on `onto`, for the frames from below the stack `kept` down to `last`. If tables
 * hide all of those, they hide it too.
 */
static uint32_t add_gap(struct stack_folder *folder, uint32_t onto, uint32_t kept, uint32_t last)
{
	if (last == kept || is_gap(stack_of(folder, onto)))
		return onto;
	return add_stack(folder, (struct stack){ onto, TRUNCATED_FRAME,
						 without_dispatch(folder, last) <= kept,
						 stack_of(folder, last).allocates });
}

/* `kept` is the longest part of the stack that is not rare. A caller's id is the lower. */
static uint32_t shorten(struct stack_folder *folder, uint32_t id, uint32_t kept, double least)
{
	uint32_t end = without_dispatch(folder, id), shortened = end;
	struct stack leaf = stack_of(folder, end);

	if (end <= kept || is_gap(leaf) ||
	    (double)folder->self_weights[function_of(folder, end)] < least)
		return add_gap(folder, kept, kept, id);
	if (leaf.parent != kept) {
		leaf.parent = add_gap(folder, kept, kept, leaf.parent);
		shortened = add_stack(folder, leaf);
	}
	return add_gap(folder, shortened, end, id);
}

uint32_t *stack_folder_fold(struct stack_folder *folder, unsigned int level)
{
	uint32_t *folded = memory_new_array(uint32_t, folder->count);
	double least = (double)((1ULL << 2 * level) - 1) * (double)folder->all.weight /
		       (double)MAX(folder->all.samples, 1);

	for (uint32_t id = EMPTY_STACK + 1; id < folder->count; id++) {
		uint32_t parent = stack_of(folder, id).parent;

		folded[id] = (double)folder->totals[id] >= least || parent == EMPTY_STACK ?
				     id :
				     folded[parent];
	}
	for (uint32_t id = EMPTY_STACK + 1; id < folder->count; id++)
		if (folder->is_wanted[id] && folded[id] != id)
			folded[id] = shorten(folder, id, folded[id], least);
	return folded;
}

void stack_folder_free(struct stack_folder *folder)
{
	free(folder->totals);
	free(folder->self_weights);
	free(folder->is_wanted);
	map64_free(&folder->steps);
}
