#include "sampling/meters.h"

#define NUMBER_BITS 28

struct call_tally *call_tally_for(call_tallies *tallies, struct map64 *index_of,
				  struct task_id thread, call_key call)
{
	uint32_t index = map64_intern(index_of, map64_pair(thread.tid, call), tallies->count);

	if (index == tallies->count)
		vector_push(tallies, (struct call_tally){ thread.pid, thread.tid, call });
	return &tallies->items[index];
}

uint32_t handler_id(enum handler_kind kind, uint64_t number)
{
	bool numbered = kind == HANDLER_DEVICE || kind == HANDLER_SOFTIRQ;

	return (uint32_t)kind << NUMBER_BITS | (numbered ? number % (1U << NUMBER_BITS) : 0);
}

void handler_sums_add(struct handler_sums *sums, uint32_t handler, uint32_t cpu, uint64_t time)
{
	uint32_t index = map64_intern(&sums->index_of, map64_pair(handler, cpu), sums->times.count);

	vector_extend(&sums->times, index + 1, 0);
	sums->times.items[index] += time;
}

uint64_t handler_sums_get(const struct handler_sums *sums, uint32_t handler, uint32_t cpu)
{
	uint32_t index = map64_get(&sums->index_of, map64_pair(handler, cpu));

	return index == NO_ID ? 0 : sums->times.items[index];
}

void handler_sums_free(struct handler_sums *sums)
{
	map64_free(&sums->index_of);
	vector_free(&sums->times);
}
