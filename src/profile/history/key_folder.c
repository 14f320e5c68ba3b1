#include "profile/history/key_folder.h"

#include "base/machine.h"
#include "profile/store.h"

#define KEYS_AT_A_TIME 64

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
	struct context_record where = profile_context(profile, context);

	/* A native task's contexts are few, and stay as they are. */
	if (where.cpu == CPU_NOT_RECORDED || where.task_state != TASK_OUTSIDE)
		return context;
	uint64_t key = where.object == NO_OBJECT && where.call == EMPTY_STRING ?
			       where.thread :
			       map64_pair(1, wait_log_first_context(&profile->waits, context));
	uint32_t next = profile->contexts.count + draft->parts->full_contexts.count;
	uint32_t id = map64_intern(draft->coarse_contexts, key, next);

	where.cpu = CPU_NOT_RECORDED;
	if (id == next)
		vector_push(&draft->parts->full_contexts, where);
	return id;
}

struct key_folder key_folder_make(struct draft *draft, const struct measure *measure, uint64_t cut)
{
	struct key_folder folder = { stack_folder_make(draft, measure, cut), &measure->log,
				     find_old_keys(measure, cut) };

	vector_extend(&folder.key_of_old, measure->log.keys.count, 0);
	return folder;
}

/* In several loops, so that the waits for memory overlap. */
static void fold_keys(struct key_folder *folder, size_t first, size_t end)
{
	struct draft *draft = folder->stacks.draft;
	const struct sample_key *keys = folder->log->keys.items;
	struct sample_key folded[KEYS_AT_A_TIME];
	uint32_t old[KEYS_AT_A_TIME];
	size_t count = 0;

	for (size_t id = first; id < end; id++) {
		if (!folder->is_old[id])
			continue;
		old[count++] = id;
		memory_prefetch(&draft->old->contexts.items[keys[id].context]);
		stack_folder_prefetch(&folder->stacks, keys[id].stack);
	}
	for (size_t i = 0; i < count; i++) {
		folded[i].context = context_without_cpu(draft, keys[old[i]].context);
		folded[i].stack = stack_folder_fold(&folder->stacks, keys[old[i]].stack);
		map64_prefetch(&folder->ids, sample_key_number(folded[i]));
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t key = map64_intern(&folder->ids, sample_key_number(folded[i]),
					    folder->keys.count);

		if (key == folder->keys.count)
			vector_push(&folder->keys, folded[i]);
		folder->key_of_old.items[old[i]] = key;
	}
}

bool key_folder_fold(struct key_folder *folder, unsigned int level, size_t most_keys)
{
	size_t count = folder->log->keys.count;

	stack_folder_set_level(&folder->stacks, level);
	map64_clear(&folder->ids);
	map64_reserve(&folder->ids, MIN(count, most_keys));
	folder->keys.count = 0;
	for (size_t id = 0; id < count && folder->keys.count <= most_keys; id += KEYS_AT_A_TIME)
		fold_keys(folder, id, MIN(id + KEYS_AT_A_TIME, count));
	return folder->keys.count <= most_keys;
}

void key_folder_free(struct key_folder *folder)
{
	stack_folder_free(&folder->stacks);
	free(folder->is_old);
	vector_free(&folder->keys);
	map64_free(&folder->ids);
	vector_free(&folder->key_of_old);
}
