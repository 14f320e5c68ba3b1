#include "profile/history/key_folder.h"

#include "base/machine.h"
#include "profile/store.h"

/* By key: whether it has any time before the cut. The caller frees it. */
static bool *find_old_keys(const struct measure *measure, uint64_t cut)
{
	const struct sample_log *log = &measure->log;
	bool *is_old = memory_new_array(bool, log->keys.count);

	for (size_t i = 0; i < log->samples.count; i++) {
		struct logged_sample sample = log->samples.items[i];
		uint64_t start =
			measure_is_span_at(measure, i) ? sample_log_span(log, i).from : sample.time;

		is_old[sample.key] |= start < cut;
	}
	vector_for_each(span, &measure->index.open)
		is_old[span->key] |= span->start < cut;
	return is_old;
}

static uint32_t context_without_cpu(struct draft *draft, uint32_t context)
{
	const struct profile *profile = draft->old;
	struct context_record where = profile->contexts.items[context];

	/* A native task's contexts are few, and stay as they are. */
	if (where.cpu == CPU_NOT_RECORDED || where.task_state != TASK_OUTSIDE)
		return context;
	uint64_t key = where.object == NO_OBJECT && where.call == EMPTY_STRING ?
			       where.thread :
			       map64_pair(1, wait_log_first_context(&profile->waits, context));
	uint32_t next = profile->contexts.count + draft->parts->contexts.count;
	uint32_t id = map64_intern(draft->coarse_contexts, key, next);

	where.cpu = CPU_NOT_RECORDED;
	if (id == next)
		vector_push(&draft->parts->contexts, where);
	return id;
}

struct key_folder key_folder_make(struct draft *draft, const struct measure *measure, uint64_t cut)
{
	struct key_folder folder = { stack_folder_make(draft, measure, cut) };
	size_t count = measure->log.keys.count;
	AUTO_FREE bool *is_old = find_old_keys(measure, cut);

	vector_extend(&folder.key_of_old, count, 0);
	vector_reserve(&folder.old_keys, count);
	for (uint32_t id = 0; id < count; id++) {
		const struct sample_key *key = &measure->log.keys.items[id];

		if (id + LOOK_AHEAD < count)
			memory_prefetch(&draft->old->contexts.items[key[LOOK_AHEAD].context]);
		if (is_old[id])
			vector_push(&folder.old_keys,
				    (struct old_key){ id,
						      { context_without_cpu(draft, key->context),
							draft->joined.items[key->stack] } });
	}
	vector_for_each(old, &folder.old_keys)
		folder.stacks.is_wanted[old->what.stack] = true;
	return folder;
}

static struct sample_key folded_key(const struct old_key *old, const uint32_t *folded)
{
	return (struct sample_key){ old->what.context, folded[old->what.stack] };
}

bool key_folder_fold(struct key_folder *folder, unsigned int level, size_t most_keys)
{
	AUTO_FREE uint32_t *folded = stack_folder_fold(&folder->stacks, level);
	struct map64 *ids = &folder->ids;

	map64_clear(ids);
	map64_reserve(ids, MIN(folder->old_keys.count, most_keys));
	folder->keys.count = 0;
	vector_for_each(old, &folder->old_keys) {
		size_t left = vector_last(&folder->old_keys) - old;
		struct sample_key what = folded_key(old, folded);

		memory_prefetch(&folded[old[MIN(left, 2 * LOOK_AHEAD)].what.stack]);
		map64_prefetch(ids,
			       sample_key_number(folded_key(old + MIN(left, LOOK_AHEAD), folded)));
		uint32_t key = map64_intern(ids, sample_key_number(what), folder->keys.count);

		if (key >= most_keys)
			return false;
		if (key == folder->keys.count)
			vector_push(&folder->keys, what);
		folder->key_of_old.items[old->id] = key;
	}
	return true;
}

void key_folder_free(struct key_folder *folder)
{
	stack_folder_free(&folder->stacks);
	vector_free(&folder->old_keys);
	vector_free(&folder->keys);
	map64_free(&folder->ids);
	vector_free(&folder->key_of_old);
}
