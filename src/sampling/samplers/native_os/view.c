/* The load inside the native OS's address range, by its tasks where they are known. */
#include "profile/tracks/track_view.h"

#define UNKNOWN_TASK UINT64_MAX

static const struct column columns[] = {
	{ "task", "Task", COLUMN_ID },
	{ "load_pct", "Load%", COLUMN_PERCENT },
	{ "samples", "Samples", COLUMN_COUNT },
};

struct task_load {
	uint64_t task;
	struct amount amount;
};

static struct table make(const struct selection *selection, const struct filter *filter)
{
	AUTO_FILTER_MASK struct filter_mask mask = filter_mask_make(selection->profile, filter);
	AUTO_VECTOR VECTOR(struct task_load) loads = { 0 };
	AUTO_MAP64 struct map64 index_of = { 0 };
	struct table table = TABLE_OF(columns);

	selection_for_each(entry, selection) {
		struct context_record context =
			profile_context(selection->profile, entry->what.context);

		if (context.task_state == TASK_OUTSIDE || !filter_mask_passes(&mask, entry->what))
			continue;
		uint64_t task = context.task_state == TASK_KNOWN ? context.task : UNKNOWN_TASK;
		uint32_t index = map64_intern(&index_of, task, loads.count);

		vector_extend(&loads, index + 1, 0);
		loads.items[index].task = task;
		amount_add(&loads.items[index].amount, entry->amount);
	}
	vector_for_each(load, &loads) {
		struct cell *cells = table_add_row(&table, load->task);

		*cells++ = load->task == UNKNOWN_TASK ? cell_empty() :
							cell_integer((int64_t)load->task);
		*cells++ = selection_share(selection, load->amount.weight);
		*cells++ = cell_integer((int64_t)load->amount.samples);
	}
	table_sort(&table, 1, true);
	return table;
}

const struct track_view native_tasks_view = {
	.name = "tasks",
	.about = "load inside the native OS's address range",
	.make = make,
	.graphs = { { "Samples in range", "samples", "/s", .short_title = "Native OS" } },
};
