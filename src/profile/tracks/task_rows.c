#include "profile/tracks/task_rows.h"

static uint32_t id_label(const struct track *track, const char *key)
{
	return track_number_label(track, key).integer;
}

/* Threads are held as (pid, tid), and their processes as (pid, 0). */
struct map64 task_rows_picks(const struct profile *profile, const struct filter *filter)
{
	AUTO_FILTER_MASK struct filter_mask mask = filter_mask_make(profile, filter);
	struct map64 picked = { 0 };

	for (size_t i = 0; i < profile_context_count(profile); i++) {
		const struct thread_record *thread = profile_thread_of(profile, i);
		uint32_t pid = profile_process(profile, thread->process)->pid;

		if (mask.contexts[i]) {
			map64_set(&picked, map64_pair(pid, thread->tid), 1);
			map64_set(&picked, map64_pair(pid, 0), 1);
		}
	}
	return picked;
}

bool task_rows_is_picked(const struct map64 *picks, const struct track *track)
{
	return map64_get(picks, map64_pair(id_label(track, "pid"), id_label(track, "tid"))) !=
	       NO_ID;
}

struct task_rows task_rows_make(const struct selection *selection, const struct filter *filter,
				const char *sampler, const char *const *names)
{
	const struct profile *profile = selection->profile;
	struct task_rows rows = { profile, selection->interval, sampler_spans(profile, sampler) };
	AUTO_MAP64 struct map64 picked = { 0 };
	struct intern_pool identities = { 0 };

	if (filter->picks[AXIS_THREAD])
		picked = task_rows_picks(profile, filter);
	profile_for_each_track(track, profile) {
		size_t slot = 0;

		while (names[slot] && !track_is(track, sampler, names[slot]))
			slot++;
		if (!names[slot] ||
		    (filter->picks[AXIS_THREAD] && !task_rows_is_picked(&picked, track)))
			continue;
		/* In a profile equal texts are equal pointers. */
		const char *identity[] = { track_label(track, "pid"), track_label(track, "tid"),
					   track_label(track, "started"),
					   track_label(track, "name"),
					   track_label(track, "device") };
		uint32_t row = intern_bytes(&identities, identity, sizeof(identity));

		vector_extend(&rows.rows, row + 1, 0);
		rows.rows.items[row].labels = rows.rows.items[row].labels ?: track;
		rows.rows.items[row].tracks[slot] = track;
	}
	intern_free(&identities);
	return rows;
}

static uint64_t last_reading(const struct task_rows *rows, const struct task_row *row)
{
	const struct track_point *last = track_levels_in(row->tracks[0], rows->interval).end - 1;

	/* The next name starts when this one ends, and wins the tie. */
	return 2 * last->time + (last->value != LEVEL_ENDED);
}

void task_rows_keep_latest(struct task_rows *rows)
{
	AUTO_MAP64 struct map64 places = { 0 };
	size_t kept = 0;

	vector_for_each(row, &rows->rows) {
		if (!task_row_levels(rows, row, 0).count)
			continue;
		uint64_t key =
			map64_pair(id_label(row->labels, "tid"), id_label(row->labels, "started"));
		size_t place = map64_intern(&places, key, kept);

		if (place == kept)
			rows->rows.items[kept++] = *row;
		else if (last_reading(rows, row) >= last_reading(rows, &rows->rows.items[place]))
			rows->rows.items[place] = *row;
	}
	rows->rows.count = kept;
}

struct levels task_row_levels(const struct task_rows *rows, const struct task_row *row,
			      size_t track)
{
	return row->tracks[track] ? track_levels(row->tracks[track], &rows->on, rows->interval) :
				    (struct levels){ 0 };
}

struct cell *task_row_add(const struct task_rows *rows, const struct task_row *row,
			  struct table *table)
{
	struct cell *cells = table_add_row(table, profile_track_id(rows->profile, row->labels));

	*cells++ = cell_text(track_label(row->labels, "name"));
	if (table->columns[1].type == COLUMN_ID && table->columns[2].type == COLUMN_ID)
		*cells++ = track_number_label(row->labels, "tid");
	*cells++ = track_number_label(row->labels, "pid");
	return cells;
}

void task_rows_free(struct task_rows *rows)
{
	vector_free(&rows->on);
	vector_free(&rows->rows);
}
