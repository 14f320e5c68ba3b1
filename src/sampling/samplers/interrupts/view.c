/* Interrupts and softirqs: a row for each line, with its share on each CPU. */
#include <inttypes.h>

#include "base/clock.h"
#include "profile/tracks/readings.h"
#include "profile/tracks/track_view.h"

enum interrupt_column {
	IRQ,
	NAME,
	COUNT,
	PER_SECOND,
	TIME,
	BY_CPU,
};

static const struct column columns[] = {
	[IRQ] = { "irq", "IRQ", COLUMN_TEXT },
	[NAME] = { "name", "Name", COLUMN_TEXT },
	[COUNT] = { "count", "Count", COLUMN_COUNT },
	[PER_SECOND] = { "per_s", "Per s", COLUMN_REAL },
	[TIME] = { "time_ms", "Time ms", COLUMN_REAL },
	[BY_CPU] = { "by_cpu", "By CPU", COLUMN_TEXT },
};

/* One track's sum. */
struct part {
	const char *irq, *name;
	uint64_t cpu; /* UINT64_MAX for a line that belongs to none */
	uint64_t count, time;
};

static int compare_lines(const struct part *a, const struct part *b)
{
	return strverscmp(a->irq, b->irq) ?: strcmp(a->name, b->name);
}

static int compare_parts(const void *first, const void *second)
{
	const struct part *a = first, *b = second;

	return compare_lines(a, b) ?: COMPARE(a->cpu, b->cpu);
}

static uint64_t key_of(const struct profile *profile, const struct part *line)
{
	return map64_pair(profile_find_text(profile, line->irq),
			  profile_find_text(profile, line->name));
}

/* Adds the row of the line that the parts start with. Returns the first part of another. */
static const struct part *add_row(struct table *table, const struct profile *profile,
				  const struct part *line, const struct part *end, uint64_t covered)
{
	struct cell *cells = table_add_row(table, key_of(profile, line));
	AUTO_FREE char *by_cpu = NULL;
	const struct part *part = line;
	uint64_t count = 0, time = 0;

	for (; part != end && !compare_lines(part, line); part++) {
		count += part->count;
		time += part->time;
		if (part->count && part->cpu != UINT64_MAX)
			text_append(&by_cpu, "%s%" PRIu64 ":%" PRIu64, by_cpu ? " " : "", part->cpu,
				    part->count);
	}
	cells[IRQ] = cell_text(line->irq);
	cells[NAME] = cell_text(line->name);
	cells[COUNT] = cell_integer((int64_t)count);
	if (covered)
		cells[PER_SECOND] = cell_real((double)count / clock_seconds(covered));
	if (time)
		cells[TIME] = cell_real((double)time / NS_PER_MS);
	if (by_cpu)
		cells[BY_CPU] = table_text(table, "%s", by_cpu);
	return part;
}

static struct table make(const struct selection *selection, UNUSED const struct filter *filter)
{
	AUTO_VECTOR VECTOR(struct part) parts = { 0 };
	struct table table = TABLE_OF(columns);
	uint64_t covered = 0;

	profile_for_each_track(track, selection->profile) {
		bool is_time = track_is(track, "irq", "time");

		if (track_is(track, "irq", "all_interrupts"))
			covered = track_amounts(track, selection->interval).covered;
		if (!is_time && !track_is(track, "irq", "count"))
			continue;
		struct part part = { track_label(track, "irq"), track_label(track, "name") };
		uint64_t sum = track_amounts(track, selection->interval).sum;

		if (!text_to_unsigned(track_label(track, "cpu"), &part.cpu))
			part.cpu = UINT64_MAX;
		*(is_time ? &part.time : &part.count) = sum;
		if (sum)
			vector_push(&parts, part);
	}
	vector_sort(&parts, compare_parts);
	for (const struct part *part = parts.items; part && part != parts.items + parts.count;)
		part = add_row(&table, selection->profile, part, parts.items + parts.count,
			       covered);
	table_sort(&table, COUNT, true);
	return table;
}

const struct track_view interrupts_view = {
	.name = "interrupts",
	.about = "interrupts and softirqs of the whole machine",
	.make = make,
	.graphs = { { "Interrupts", "all_interrupts", "/s", .short_title = "IRQs" },
		    { "Softirqs", "all_softirqs", "/s" } },
	.ignores_threads = true,
};
