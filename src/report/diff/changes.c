#include "report/diff/changes.h"

#include <math.h>

#include "base/clock.h"
#include "base/sort.h"
#include "profile/query/call_graph.h"

/* Three standard deviations, squared. */
#define NOISE_LIMIT 9

static const struct column columns[] = {
	{ "before", "Before", COLUMN_REAL },
	{ "after", "After", COLUMN_REAL },
	{ "change", "Change", COLUMN_REAL },
	{ "change_pct", "Change%", COLUMN_PERCENT },
	{ "verdict", "Verdict", COLUMN_TEXT },
	{ "total_change", "With Callees", COLUMN_REAL },
	{ "samples_before", "Samples Before", COLUMN_COUNT },
	{ "samples_after", "Samples After", COLUMN_COUNT },
	[CHANGES_FUNCTION_COLUMN] = { "function", "Function", COLUMN_TEXT },
	[CHANGES_BINARY_COLUMN] = { "binary", "In Binary", COLUMN_TEXT },
};

static void add_amount(struct side_sum *sum, struct amount amount)
{
	sum->samples += amount.samples;
	sum->weight += amount.weight;
	sum->squares +=
		(double)amount.weight * (double)amount.weight / (double)MAX(amount.samples, 1);
}

static bool has_caller_in_row(const struct call_node *nodes, const struct call_node *node,
			      const uint32_t *row_of)
{
	for (uint32_t at = node->parent; at != ROOT_NODE; at = nodes[at].parent)
		if (row_of[nodes[at].function] == row_of[node->function])
			return true;
	return false;
}

/* A sample counts once in a row's total, even where several of its functions are on the stack. */
static void add_totals(struct side *side, const struct call_graph *graph, const struct row_map *map)
{
	const struct call_node *nodes = graph->selection->profile->tree.nodes.items;
	const uint32_t *row_of = map->of_function.items;
	AUTO_FREE uint32_t *members = memory_new_array(uint32_t, map->row_count);
	bool any_shared = false;

	for (uint32_t function = 0; function < graph->function_count; function++)
		if (row_of[function] != NO_ID && graph->functions[function].total)
			any_shared |= ++members[row_of[function]] > 1;
	for (uint32_t function = 0; function < graph->function_count; function++)
		if (row_of[function] != NO_ID && members[row_of[function]] == 1)
			side->rows.items[row_of[function]].total +=
				graph->functions[function].total;
	for (size_t i = 1; any_shared && i < graph->node_count; i++) {
		const struct call_node *node = &nodes[i];
		uint32_t row = row_of[node->function];

		if (graph->totals[i] && row != NO_ID && members[row] > 1 &&
		    !has_caller_in_row(nodes, node, row_of))
			side->rows.items[row].total += graph->totals[i];
	}
}

void side_add(struct side *side, const struct selection *selection, const struct filter *filter,
	      const struct row_map *map)
{
	const struct profile *profile = selection->profile;
	AUTO_CALL_GRAPH struct call_graph graph = call_graph_make(selection, filter);

	side->is_time = selection->is_time;
	side->is_span = selection->is_span;
	if (selection->is_wait &&
	    text_to_unsigned(profile_fact(profile, "look_period_ms"), &side->look_period))
		side->look_period *= NS_PER_MS;
	vector_extend(&side->rows, map->row_count, 0);
	entry_run_for_each(entry, selection_start_run(selection, TALLY_EQUAL_WEIGHTS)) {
		uint32_t row = map->of_function.items[entry->leaf.function];

		if (row == NO_ID || !graph.sieve.contexts[entry->what.context])
			continue;
		add_amount(&side->rows.items[row], entry->amount);
		add_amount(&side->all, entry->amount);
	}
	add_totals(side, &graph, map);
}

void side_free(struct side *side)
{
	vector_free(&side->rows);
}

/* What one sample weighs. Where weights differ, the heavy ones count for more. */
static double sample_weight(const struct side_sum *sum)
{
	return sum->weight ? sum->squares / (double)sum->weight : 0;
}

static struct side_sum sum_without(const struct side_sum *whole, const struct side_sum *part)
{
	uint64_t weight = whole->weight - MIN(part->weight, whole->weight);

	return (struct side_sum){ whole->samples - MIN(part->samples, whole->samples), weight,
				  (double)weight * sample_weight(whole),
				  whole->total - MIN(part->total, whole->total) };
}

struct side side_without(const struct side *whole, const struct side *part)
{
	struct side rest = { whole->scale, .all = sum_without(&whole->all, &part->all),
			     whole->is_time, whole->is_span, whole->look_period };

	for (size_t row = 0; row < whole->rows.count; row++)
		vector_push(&rest.rows,
			    row < part->rows.count ?
				    sum_without(&whole->rows.items[row], &part->rows.items[row]) :
				    whole->rows.items[row]);
	return rest;
}

static double deviance(double count, double expected)
{
	return count > 0 ? 2 * count * log(count / expected) : 0;
}

/* A wait that looks have found is off by about a period, be it long or short. */
static double variance_of_looks(const struct side *side, const struct side_sum *sum)
{
	double error = (double)side->look_period * side->scale;

	return (double)MAX(sum->samples, 1) * error * error;
}

static bool is_noise_of_looks(const struct side *before, const struct side_sum *old,
			      const struct side *after, const struct side_sum *new)
{
	double change = (double)new->weight * after->scale - (double)old->weight * before->scale;
	double variance = variance_of_looks(before, old) + variance_of_looks(after, new);

	return variance > 0 && change * change <= NOISE_LIMIT * variance;
}

/*
 * If the true amounts were equal, each sample would have fallen on a side by chance, more often
 * on the one whose samples weigh less. This is the likelihood-ratio test of that.
 */
static bool is_noise(const struct side *before, const struct side_sum *old,
		     const struct side *after, const struct side_sum *new)
{
	double old_weight = sample_weight(old) ?: sample_weight(&before->all) ?: sample_weight(new);
	double new_weight = sample_weight(new) ?: sample_weight(&after->all) ?: old_weight;

	if (!old->weight && !new->weight)
		return false;
	if (before->is_span && after->is_span)
		return is_noise_of_looks(before, old, after, new);
	double old_count = (double)old->weight / old_weight;
	double new_count = (double)new->weight / new_weight;
	double chance = old_weight * before->scale /
			(old_weight * before->scale + new_weight * after->scale);
	double both = old_count + new_count;

	return deviance(old_count, both * (1 - chance)) + deviance(new_count, both * chance) <=
	       NOISE_LIMIT;
}

static double in_unit(const struct side *side, uint64_t weight)
{
	return (double)weight * side->scale / (side->is_time ? NS_PER_MS : 1);
}

static struct change change_of(const struct side *before, const struct side_sum *old,
			       const struct side *after, const struct side_sum *new)
{
	return (struct change){ in_unit(before, old->weight), in_unit(after, new->weight),
				is_noise(before, old, after, new) };
}

struct change changes_in_all(const struct side *before, const struct side *after)
{
	return change_of(before, &before->all, after, &after->all);
}

char *changes_describe(const struct side *before, const struct side *after)
{
	struct change change = changes_in_all(before, after);
	char *text = text_format("%.*f to %.*f %s", after->is_time, change.before, after->is_time,
				 change.after, after->is_time ? "ms" : "events");

	if (change.before > 0)
		text_append(&text, " (%+.1f%%)", 100 * (change.after / change.before - 1));
	if (change.is_noise)
		text_append(&text, ", within noise");
	return text;
}

static const char *verdict_of(struct change change)
{
	if (change.is_noise)
		return "noise";
	if (change.after > change.before)
		return change.before > 0 ? "grew" : "new";
	if (change.after < change.before)
		return change.after > 0 ? "shrank" : "gone";
	return NULL;
}

static double change_in(const struct side *before, uint64_t old, const struct side *after,
			uint64_t new)
{
	return in_unit(after, new) - in_unit(before, old);
}

static struct cell amount_cell(double amount, bool whole)
{
	return whole && fabs(amount) < (double)INT64_MAX ? cell_integer(llround(amount)) :
							   cell_real(amount);
}

static void add_row(struct table *table, const struct side *before, const struct side *after,
		    uint32_t row)
{
	const struct side_sum *old = &before->rows.items[row], *new = &after->rows.items[row];
	struct change change = change_of(before, old, after, new);
	bool whole = !after->is_time && before->scale == 1 && after->scale == 1;
	struct cell *cells = table_add_row(table, row);

	*cells++ = amount_cell(change.before, whole);
	*cells++ = amount_cell(change.after, whole);
	*cells++ = amount_cell(change.after - change.before, whole);
	*cells++ = old->weight ? cell_real(100 * (change.after / change.before - 1)) : cell_empty();
	*cells++ = cell_text(verdict_of(change));
	*cells++ = amount_cell(change_in(before, old->total, after, new->total), whole);
	*cells++ = cell_integer((int64_t)old->samples);
	*cells++ = cell_integer((int64_t) new->samples);
}

struct ranked_row {
	uint64_t rank, row;
};

/* Floats that are not negative sort as their bits do. */
static uint32_t rank_of(double change)
{
	float size = (float)fabs(change);
	uint32_t bits;

	memcpy(&bits, &size, sizeof(bits));
	return ~bits;
}

/* By the change; then those that executed, by how much; then mere callers, by their change. */
static uint64_t row_rank(const struct side *before, const struct side_sum *old,
			 const struct side *after, const struct side_sum *new)
{
	uint32_t among_equals = rank_of(change_in(before, old->total, after, new->total));

	if (new->weight)
		among_equals = rank_of(in_unit(after, new->weight)) & INT32_MAX;
	return map64_pair(rank_of(change_in(before, old->weight, after, new->weight)),
			  among_equals);
}

struct table changes_table(const struct side *before, const struct side *after)
{
	struct table table = TABLE_OF(columns);
	AUTO_VECTOR VECTOR(struct ranked_row) order = { 0 };

	for (uint32_t row = 0; row < MIN(before->rows.count, after->rows.count); row++) {
		const struct side_sum *old = &before->rows.items[row];
		const struct side_sum *new = &after->rows.items[row];

		if (old->total || new->total)
			vector_push(&order,
				    (struct ranked_row){ row_rank(before, old, after, new), row });
	}
	vector_sort_by_leading_key(&order);
	vector_reserve(&table.cells, order.count * table.column_count);
	vector_for_each(ranked, &order)
		add_row(&table, before, after, ranked->row);
	return table;
}
