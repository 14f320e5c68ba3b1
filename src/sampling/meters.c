#include "sampling/meters.h"

#include "base/text.h"
#include "sampling/call_names.h"

#define NUMBER_BITS 28

bool call_key_is_32_bit(call_key call)
{
	return call & CALL_KEY_32_BIT;
}

char *call_key_name(call_key call)
{
	const struct call_names *table = call_key_is_32_bit(call) ? &call_names_32 : &call_names_64;
	uint32_t number = call & ~CALL_KEY_32_BIT;

	if (number == CALL_INVALID_NUMBER)
		return text_copy("[other]");
	if (number < table->count && table->names[number])
		return text_copy(table->names[number]);
	return text_format("syscall_%u", number);
}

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

static uint32_t handler_of_line(const struct interrupt_count *line)
{
	uint64_t number;

	if (line->softirq != NO_ID)
		return handler_id(HANDLER_SOFTIRQ, line->softirq);
	if (text_to_unsigned(line->irq, &number))
		return handler_id(HANDLER_DEVICE, number);
	if (!strcmp(line->irq, "LOC"))
		return handler_id(HANDLER_TIMER, 0);
	if (!strcmp(line->irq, "CAL"))
		return handler_id(HANDLER_FUNCTION_CALL, 0);
	return NO_ID;
}

uint64_t handler_sums_find(const struct handler_sums *sums, const struct interrupt_count *line)
{
	return handler_sums_get(sums, handler_of_line(line), line->cpu);
}

void handler_sums_free(struct handler_sums *sums)
{
	map64_free(&sums->index_of);
	vector_free(&sums->times);
}
