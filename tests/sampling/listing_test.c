#include "sampling/trace_points/listing.h"

#include "config/machine.h"
#include "sampling/trace_points/completion.h"
#include "support/errors.h"
#include "support/scratch.h"

static struct table table;
static text_list reasons;

static void list(const char *catalog, const char *pattern)
{
	table_free(&table);
	text_list_free(&reasons);
	assert_ok(event_listing_make(&(struct event_query){ scratch_folder(), catalog, pattern },
				     &table, &reasons));
}

static const char *field(size_t row, const char *name)
{
	int column = table_find_column(&table, name);
	struct number_text buffer;

	cr_assert(column >= 0 && row < table.rows.count, "no %s in row %zu", name, row);
	return scratch_text("%s", cell_format(&table_cells(&table, row)[column],
					      table.columns[column].type, &buffer));
}

static void write_machine(void)
{
	machine_write_pmu("msr/type", "9");
	machine_write_pmu("msr/format/event", "config:0-63");
	machine_write_pmu("msr/events/tsc", "event=0x00");
	machine_write_pmu("msr/events/tsc.unit", "ticks");
	scratch_write("sys/kernel/tracing/events/sched/sched_switch/id", "316\n");
	scratch_write("sys/kernel/tracing/available_events", "sched:sched_switch\nsched:a\033b\n");
}

Test(listing, a_catalog_has_a_row_for_each_event)
{
	list("p5", NULL);
	cr_assert_eq(table.rows.count, 38);
	list("p5", "0x16");
	cr_assert_eq(table.rows.count, 1);
	cr_assert_str_eq(field(0, "code"), "0x16");
	cr_assert_str_eq(field(0, "name"), "iexec");
	cr_assert_str_eq(field(0, "alias"), "INST");
	cr_assert_str_eq(field(0, "equivalent"), "instructions");
	list("xscale2", "bcu_*");
	cr_assert_eq(table.rows.count, 5);
	cr_assert_str_eq(field(0, "counters"), "1,2,3,4");
	cr_assert_str_eq(field(0, "minimum"), "500");
	cr_assert_str_eq(field(0, "available"), "no");
	cr_assert_eq(reasons.count, 1);
	assert_contains(reasons.items[0], "no equivalent");
}

Test(listing, without_a_catalog_every_source_is_there, .init = write_machine)
{
	static const char *const cases[][2] = {
		{ "major", "major-faults" },	     { "msr/*", "msr/tsc/" },
		{ "sched:s", "sched:sched_switch" }, { "sched:a", "sched:a?b" },
		{ "TAKENBRANCK", "p5:takenbranch" }, { "r01c2", "r01c2" },
	};

	array_for_each(item, cases) {
		list(NULL, (*item)[0]);
		cr_assert_eq(table.rows.count, 1, "%s", (*item)[0]);
		cr_assert_str_eq(field(0, "name"), (*item)[1]);
	}
	list(NULL, "cache-mises");
	cr_assert_eq(table.rows.count, 0);
	assert_contains(reasons.items[0], "did you mean cache-misses");
}

Test(listing, has_the_processors_unit_masks)
{
#ifndef __x86_64__
	cr_skip_test("libpfm4 has Intel's tables only on x86");
#endif
	setenv("LIBPFM_FORCE_PMU", "skl", true);
	list(NULL, "L2_RQSTS:MISS");
	cr_assert_str_eq(field(0, "code"), "0x3f24");
}

static const char *complete(const char *typed, size_t most)
{
	struct completer *completer = completer_new(machine_scope());
	AUTO_VECTOR completion_list found = { 0 };
	const char *names = "";

	completer_search(completer, typed, most, &found);
	vector_for_each(completion, &found) {
		cr_assert_str_not_empty(completion->description);
		names = scratch_text("%s%s ", names, completion->name);
	}
	completer_free(completer);
	return names;
}

Test(completion, nearer_matches_come_first, .init = write_machine)
{
	cr_assert_str_eq(complete("", 2), "cycles instructions ");
	cr_assert_str_eq(complete("PAGE-", 1), "page-faults ");
	cr_assert_str_eq(complete("branch-load", 2), "branch-loads branch-load-misses ");
	cr_assert_str_eq(complete("p5:inst", 2), "p5:iexec p5:iexecv ");
	cr_assert_str_eq(complete("sched_sw", 9), "sched:sched_switch ");
	cr_assert_str_eq(complete("waited for storage", 9), "major-faults ");
	cr_assert_str_eq(complete("qqqq", 9), "");
}

Test(completion, a_number_means_what_it_does_in_the_setting)
{
	cr_assert_str_eq(complete("5", 9), "arm11:BR_INST_EXECUTED ");
	cr_assert_str_eq(complete("p5:0x22", 9), "p5:flops ");
	machine_scope()->number_catalog = "interconnect";
	cr_assert_str_eq(complete("5", 9), "interconnect:DMA ");
	machine_scope()->catalog = scratch_write("mine/events", "event:5 name:MINE : x\n");
	cr_assert_str_eq(complete("5", 9), "MINE ");
}
