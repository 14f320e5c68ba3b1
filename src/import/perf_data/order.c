#include "import/perf_data/order.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/sort.h"

#define MOST_HELD (8U << 20)

void perf_data_order_init(struct perf_data_order *order,
			  struct error *(*deliver)(struct perf_data_order *, struct bytes))
{
	*order = (struct perf_data_order){ deliver, { { .file = -1 }, { .file = -1 } } };
}

static struct error *move_to_file(struct perf_data_round *round)
{
	if (round->file < 0)
		round->file = file_open_temporary();
	if (round->file < 0 || lseek(round->file, (off_t)round->on_file, SEEK_SET) < 0 ||
	    !file_write_all(round->file, round->held.items, round->held.count))
		return error_system(errno, "cannot write a temporary file (TMPDIR says where)");
	round->on_file += round->held.count;
	round->held.count = 0;
	return NULL;
}

struct error *perf_data_order_add(struct perf_data_order *order, uint64_t time, struct bytes record)
{
	struct perf_data_round *round = &order->rounds[order->round];

	if (round->held.count + record.size > MOST_HELD)
		TRY(move_to_file(round));
	vector_push(&order->waiting,
		    (struct waiting_record){ time, round->on_file + round->held.count, record.size,
					     order->round });
	vector_append(&round->held, record.at, record.size);
	order->latest = MAX(order->latest, time);
	return NULL;
}

static struct error *deliver_one(struct perf_data_order *order, const struct waiting_record *record)
{
	const struct perf_data_round *round = &order->rounds[record->round];

	if (record->offset >= round->on_file)
		return order->deliver(order, (struct bytes){ round->held.items + (record->offset -
										  round->on_file),
							     record->size });
	AUTO_FREE uint8_t *copy = memory_resize(NULL, record->size, 1);

	if (pread(round->file, copy, record->size, (off_t)record->offset) != record->size)
		return error_system(errno, "cannot read a temporary file");
	return order->deliver(order, (struct bytes){ copy, record->size });
}

struct error *perf_data_order_end_round(struct perf_data_order *order, bool last)
{
	uint64_t until = last ? UINT64_MAX : order->safe_until;
	struct error *error = NULL;
	size_t kept = 0;

	vector_sort_by_leading_key(&order->waiting);
	vector_for_each(record, &order->waiting) {
		if (record->time > until)
			order->waiting.items[kept++] = *record;
		else if ((error = deliver_one(order, record)))
			break;
	}
	order->waiting.count = kept;
	/* All of the round before has now been delivered, so the next can take its place. */
	order->safe_until = order->latest;
	order->round ^= 1;
	order->rounds[order->round].held.count = order->rounds[order->round].on_file = 0;
	return error;
}

void perf_data_order_free(struct perf_data_order *order)
{
	array_for_each(round, order->rounds) {
		vector_free(&round->held);
		file_close(&round->file);
	}
	vector_free(&order->waiting);
}
