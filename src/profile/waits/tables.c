#include "profile/waits/tables.h"

#include "base/sort.h"

/* Brief waits matter once they take this part of an interval. */
#define NOTABLE_PART 100
#define TIER_SHIFT 62

/* clang-format off */
#define AMOUNT_COLUMNS \
	{ "wait_ms", "Wait ms", COLUMN_REAL }, { "waits", "Waits", COLUMN_COUNT }, \
	{ "longest_ms", "Longest", COLUMN_REAL }
/* clang-format on */

static const struct column object_columns[] = {
	{ "object", "Object", COLUMN_TEXT },
	{ "kind", "Kind", COLUMN_TEXT },
	AMOUNT_COLUMNS,
};

static const struct column waker_columns[] = {
	{ "waker", "Waker", COLUMN_TEXT },
	{ "waker_function", "In Function", COLUMN_TEXT },
	AMOUNT_COLUMNS,
};

static const struct column waiter_columns[] = {
	{ "thread", "Thread", COLUMN_TEXT },
	{ "function", "Function", COLUMN_TEXT },
	{ "callers", "Called From", COLUMN_TEXT },
	{ "syscall", "Call", COLUMN_TEXT },
	AMOUNT_COLUMNS,
};

static const struct column wait_columns[] = {
	{ "start_s", "Start s", COLUMN_REAL },	 { "wait_ms", "Wait ms", COLUMN_REAL },
	{ "thread", "Thread", COLUMN_TEXT },	 { "tid", "TID", COLUMN_ID },
	{ "function", "Function", COLUMN_TEXT }, { "syscall", "Call", COLUMN_TEXT },
	{ "object", "Object", COLUMN_TEXT },	 { "waker", "Waker", COLUMN_TEXT },
	{ "waker_tid", "Waker TID", COLUMN_ID }, { "waker_function", "Woken In", COLUMN_TEXT },
};

char *waker_name(const struct profile *profile, uint32_t waker)
{
	const struct waker_record *record = profile_waker(profile, waker);
	const char *name = profile_string(profile, record->name);

	switch (record->kind) {
	case WAKER_THREAD:
		return text_copy(profile_thread_name(profile, record->thread));
	case WAKER_OUTSIDER:
		return text_copy(*name ? name : "[unnamed]");
	case WAKER_TIMER:
		return text_copy("[timer]");
	case WAKER_INTERRUPT:
		return text_format("[interrupt%s%s]", *name ? " " : "", name);
	default:
		return NULL;
	}
}

uint32_t waker_tid(const struct profile *profile, uint32_t waker)
{
	const struct waker_record *record = profile_waker(profile, waker);

	if (record->kind == WAKER_THREAD)
		return profile_thread(profile, record->thread)->tid;
	return record->kind == WAKER_OUTSIDER ? record->tid : 0;
}

static struct cell milliseconds_cell(uint64_t nanoseconds)
{
	return cell_real((double)nanoseconds / NS_PER_MS);
}

static struct cell tid_cell(uint32_t tid)
{
	return tid ? cell_integer(tid) : cell_empty();
}

static struct cell function_cell(const struct profile *profile, uint32_t function)
{
	return function == NO_ID ? cell_empty() :
				   cell_text(profile_function_name(profile, function));
}

static struct cell call_cell(const struct profile *profile, const struct wait_place *place)
{
	return cell_text(
		profile_string(profile, profile_context(profile, place->key.context).call));
}

static struct cell waker_cell(const struct profile *profile, uint32_t waker, struct table *table)
{
	AUTO_FREE char *name = waker_name(profile, waker);

	return name ? cell_text(intern_copy(&table->texts, name)) : cell_empty();
}

struct group {
	uint64_t rank; /* the lower comes first */
	uint64_t row_key;
	uint32_t member; /* a key */
	uint32_t other_names;
	struct wait_amount of_class[WAIT_CLASS_COUNT];
};

struct grouping {
	VECTOR(struct group) groups;
	struct map64 index;
};

static void grouping_free(struct grouping *grouping)
{
	vector_free(&grouping->groups);
	map64_free(&grouping->index);
}

static struct group *add_to_group(struct grouping *grouping, uint64_t row_key,
				  const struct wait_survey *survey, uint32_t key,
				  struct wait_amount amount)
{
	uint32_t at = map64_intern(&grouping->index, row_key, grouping->groups.count);

	if (at == grouping->groups.count)
		vector_push(&grouping->groups, (struct group){ 0, row_key, key });
	wait_amount_add(&grouping->groups.items[at].of_class[wait_place(survey, key)->class],
			amount);
	return &grouping->groups.items[at];
}

static struct wait_amount total_of(const struct group *group)
{
	struct wait_amount total = { 0 };

	array_for_each(amount, group->of_class)
		wait_amount_add(&total, *amount);
	return total;
}

/* A group goes by the first class of which it has a notable amount, and then by that amount. */
static uint64_t rank_of(const struct wait_query *query, const struct group *group)
{
	uint64_t weight = total_of(group).weight, tier = query->is_by_class ? WAIT_TIER_BRIEF : 0;
	uint64_t heaviest = (1ULL << TIER_SHIFT) - 1;

	for (enum wait_class class = 0; class < tier; class ++) {
		struct wait_amount amount = group->of_class[class];

		if (amount.longest >= BRIEF_WAIT ||
		    amount.weight > interval_length(query->interval) / NOTABLE_PART) {
			tier = class;
			weight = amount.weight;
		}
	}
	return tier << TIER_SHIFT | (heaviest - MIN(weight, heaviest));
}

static bool is_idle_rank(uint64_t rank)
{
	return rank >> TIER_SHIFT >= WAIT_IDLE;
}

static void waiter_cells(const struct profile *profile, const struct wait_place *place,
			 uint32_t other_names, struct table *table, struct cell *cells)
{
	const struct call_tree *tree = profile_tree(profile);
	struct call_node node = place->node;
	const char *thread = profile_thread_name(profile, place->thread);
	AUTO_FREE char *callers = NULL;

	for (int i = 0; i < WAITER_CALLERS && call_tree_calling_function(tree, node) != NO_ID;
	     i++) {
		node = waiter_caller(profile, node);
		text_append(&callers, "%s%s", i ? " ← " : "",
			    profile_function_name(profile, call_tree_function(tree, node)));
	}
	cells[0] =
		other_names ? table_text(table, "%s +%u", thread, other_names) : cell_text(thread);
	cells[1] = function_cell(profile, place->function);
	cells[2] = callers ? table_text(table, "%s", callers) : cell_empty();
	cells[3] = call_cell(profile, place);
}

static void add_group_row(const struct wait_survey *survey, enum wait_axis axis,
			  const struct group *group, struct table *table)
{
	const struct profile *profile = survey->profile;
	const struct wait_place *place = wait_place(survey, group->member);
	struct cell *cells = table_add_row(table, group->row_key),
		    *end = cells + table->column_count;
	struct wait_amount total = total_of(group);

	if (axis == WAIT_AXIS_OBJECT) {
		cells[0] = cell_text(object_label(profile, place->object));
		cells[1] = cell_text(object_kind_name(profile, place->object));
	} else if (axis == WAIT_AXIS_WAKER) {
		cells[0] = waker_cell(profile, place->key.waker, table);
		cells[1] = function_cell(profile, place->waker_function);
	} else {
		waiter_cells(profile, place, group->other_names, table, cells);
	}
	end[-3] = milliseconds_cell(total.weight);
	end[-2] = cell_integer((int64_t)total.count);
	end[-1] = total.longest ? milliseconds_cell(total.longest) : cell_empty();
}

static bool is_empty(struct wait_amount amount)
{
	return !amount.weight && !amount.count;
}

struct wait_table wait_groups_table(const struct wait_query *query, enum wait_axis axis,
				    const struct wait_amount *amounts)
{
	const struct table empty[WAIT_AXIS_COUNT] = { TABLE_OF(object_columns),
						      TABLE_OF(waker_columns),
						      TABLE_OF(waiter_columns) };
	const struct wait_survey *survey = query->survey;
	struct wait_table made = { empty[axis] };
	AUTO_FREE bool *passes = wait_query_mask(query, axis);
	CLEANUP(grouping_free) struct grouping grouping = { 0 };
	AUTO_MAP64 struct map64 names = { 0 };

	for (uint32_t key = 0; key < survey->places.count; key++) {
		if (!passes[key] || is_empty(amounts[key]))
			continue;
		struct group *group = add_to_group(&grouping, wait_row_key(survey, key, axis),
						   survey, key, amounts[key]);
		uint32_t name =
			profile_thread(survey->profile, wait_place(survey, key)->thread)->name;

		if (axis == WAIT_AXIS_WAITER &&
		    map64_intern(&names,
				 map64_pair(group->member, profile_text_id(survey->profile, name)),
				 key) == key)
			group->other_names += key != group->member;
	}
	vector_for_each(group, &grouping.groups) {
		bool is_nobody = axis == WAIT_AXIS_WAKER &&
				 wait_place(survey, group->member)->key.waker == NO_WAKER;

		group->rank = is_nobody && query->is_by_class ? UINT64_MAX : rank_of(query, group);
	}
	vector_sort_by_leading_key(&grouping.groups);
	vector_for_each(group, &grouping.groups) {
		add_group_row(survey, axis, group, &made.table);
		made.idle_rows += is_idle_rank(group->rank);
	}
	return made;
}

struct wait_table wait_list_table(const struct wait_survey *survey, const wait_vector *waits)
{
	const struct profile *profile = survey->profile;
	struct wait_table made = { TABLE_OF(wait_columns) };

	vector_for_each(wait, waits) {
		const struct wait_place *place = wait_place(survey, wait->key);
		struct cell *cells = table_add_row(
			&made.table, wait->span.from + place->thread * MAP64_MULTIPLIER);

		*cells++ = cell_real(clock_seconds(wait->span.from));
		*cells++ = milliseconds_cell(interval_length(wait->span));
		*cells++ = cell_text(profile_thread_name(profile, place->thread));
		*cells++ = tid_cell(profile_thread(profile, place->thread)->tid);
		*cells++ = function_cell(profile, place->function);
		*cells++ = call_cell(profile, place);
		*cells++ = place->object == NO_OBJECT ?
				   cell_empty() :
				   cell_text(object_label(profile, place->object));
		*cells++ = waker_cell(profile, place->key.waker, &made.table);
		*cells++ = tid_cell(waker_tid(profile, place->key.waker));
		*cells = function_cell(profile, place->waker_function);
		made.idle_rows += wait_tier(survey, *wait) >= WAIT_IDLE;
	}
	return made;
}

struct ranked_row {
	uint64_t rank;
	struct table_row row;
};

void wait_order_load(const struct wait_query *query, enum axis axis, struct table *table)
{
	const struct wait_survey *survey = query->survey;
	const struct dimension *rows = dimension_at(query->filter->rows);
	AUTO_FREE struct wait_amount *amounts = waits_sum(survey, query->interval);
	AUTO_FREE bool *passes = wait_query_mask(query, WAIT_AXIS_COUNT);
	CLEANUP(grouping_free) struct grouping grouping = { 0 };
	AUTO_VECTOR VECTOR(struct ranked_row) ranked = { 0 };

	for (uint32_t key = 0; key < survey->places.count; key++) {
		const struct wait_place *place = wait_place(survey, key);

		if (passes[key] && !is_empty(amounts[key]))
			add_to_group(&grouping,
				     axis == AXIS_THREAD ?
					     rows->key(survey->profile, place->key.context) :
					     place->function,
				     survey, key, amounts[key]);
	}
	vector_for_each(row, &table->rows) {
		uint32_t at = map64_get(&grouping.index, row->key);
		uint64_t rank =
			at == NO_ID ? UINT64_MAX : rank_of(query, &grouping.groups.items[at]);

		vector_push(&ranked, (struct ranked_row){ rank, *row });
	}
	vector_sort_by_leading_key(&ranked);
	for (size_t i = 0; i < ranked.count; i++)
		table->rows.items[i] = ranked.items[i].row;
}
