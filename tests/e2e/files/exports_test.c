/* Exports, read back by their formats' descriptions. tests/real/ has their true readers. */
#include <criterion/criterion.h>
#include <yajl/yajl_tree.h>

#include "base/clock.h"
#include "support/export_example.h"
#include "support/made_profile.h"
#include "support/report.h"
#include "support/terminal.h"

TestSuite(exports, .init = export_example_save);

/* A protobuf field: a number, or bytes that may be a message. */
struct field_value {
	uint64_t number;
	const uint8_t *at, *end;
};

static uint64_t take_varint(struct field_value *bytes)
{
	uint64_t value = 0;

	for (int shift = 0;; shift += 7) {
		cr_assert(bytes->at < bytes->end && shift < 64);
		value |= (uint64_t)(*bytes->at & 0x7f) << shift;
		if (!(*bytes->at++ & 0x80))
			return value;
	}
}

/* The field's occurrence with this index; all zero if there is none. */
static struct field_value field(struct field_value message, unsigned int number, uint64_t index)
{
	while (message.at < message.end) {
		uint64_t tag = take_varint(&message);
		struct field_value value = { take_varint(&message), message.at, message.at };

		if (tag & 7)
			value.end = message.at += value.number;
		if (tag >> 3 == number && !index--)
			return value;
	}
	return (struct field_value){ 0 };
}

static const char *pprof_text(struct field_value profile, struct field_value message,
			      unsigned int number)
{
	struct field_value text = field(profile, 6, field(message, number, 0).number);

	cr_assert(text.at);
	return scratch_text("%.*s", (int)text.number, text.at);
}

static struct field_value with_id(struct field_value profile, unsigned int number, uint64_t id)
{
	struct field_value found;

	for (int i = 0; (found = field(profile, number, i)).at; i++)
		if (field(found, 1, 0).number == id)
			break;
	cr_assert(found.at);
	return found;
}

static const char *pprof_location(struct field_value profile, uint64_t id)
{
	struct field_value location = with_id(profile, 4, id), line;
	const char *text = "";

	for (int i = 0; (line = field(location, 4, i)).at; i++) {
		struct field_value function = with_id(profile, 5, field(line, 1, 0).number);

		text = scratch_text("%s %s(%s:%d)", text, pprof_text(profile, function, 2),
				    pprof_text(profile, function, 4),
				    (int)field(line, 2, 0).number);
	}
	return text;
}

/* A line for each sample: thread, tid, count, value, and its frames from the leaf. */
static const char *pprof_samples(struct field_value profile)
{
	struct field_value sample;
	const char *text = "";

	for (int i = 0; (sample = field(profile, 2, i)).at; i++) {
		struct field_value values = field(sample, 2, 0), stack = field(sample, 1, 0);
		uint64_t count = take_varint(&values), value = take_varint(&values);

		cr_assert_str_eq(pprof_text(profile, field(sample, 3, 0), 1), "thread");
		text = scratch_text("%s%s %d %d %g", text,
				    pprof_text(profile, field(sample, 3, 0), 2),
				    (int)field(field(sample, 3, 2), 3, 0).number, (int)count,
				    (double)value / NS_PER_MS);
		while (stack.at < stack.end)
			text = scratch_text("%s%s", text,
					    pprof_location(profile, take_varint(&stack)));
		text = scratch_text("%s\n", text);
	}
	return text;
}

static struct field_value export_pprof(const char *options)
{
	size_t size;

	shell_ok("pitop export run.pitop --format pprof -o out %s && gzip -dc <out >plain",
		 options);
	const uint8_t *bytes = (uint8_t *)scratch_read(scratch_path("plain"), &size);

	return (struct field_value){ size, bytes, bytes + size };
}

Test(exports, pprof_has_mappings_lines_inlined_functions_and_threads)
{
	struct field_value profile = export_pprof("");

	cr_assert_str_eq(pprof_samples(profile),
			 "front 1 300 300 blend(blend.h:3) draw(app.c:20) main(app.c:7)\n"
			 "back 2 100 100 a;b\"c\"(:0) main(app.c:7)\n"
			 "back 2 10 10 lost(:0) [truncated](:0)\n");
	cr_assert_str_eq(pprof_text(profile, field(profile, 1, 1), 1), "cpu");
	cr_assert_str_eq(pprof_text(profile, field(profile, 1, 1), 2), "nanoseconds");
	cr_assert_str_eq(pprof_text(profile, field(profile, 3, 0), 5), "/opt/app");
	cr_assert_str_eq(pprof_text(profile, field(profile, 3, 0), 6), "abcd");
	cr_assert_eq(field(profile, 9, 0).number, 1000 * NS_PER_SECOND);
	cr_assert_eq(field(profile, 12, 0).number, NS_PER_MS);
	cr_assert_str_eq(shell_ok("stat -c %%a out"), "600\n");
}

Test(exports, pprof_follows_the_filters_and_the_measure)
{
	cr_assert_str_eq(pprof_samples(export_pprof("--thread front --from 0.1 --no-inline")),
			 "front 1 200 200 draw(app.c:20) main(app.c:7)\n");
	cr_assert_str_eq(pprof_samples(export_pprof("--measure wait --from 0.6 --to 0.75")),
			 "back 2 1 150 nap(:0) main(app.c:7)\n");
}

Test(exports, pprof_has_the_program_first_whatever_its_name)
{
	static const char *const paths[] = { "/lib/libc.so.6", "/lib/libfast.so",
					     "/opt/my.solver" };
	struct made_profile made;

	made_profile_init(&made);
	array_for_each(path, paths) {
		made.binary = *path;
		made_profile_sample(&made, 0, "front", *path, NS_PER_MS);
	}
	made_profile_save(&made, NS_PER_SECOND, "run.pitop");
	made_profile_free(&made);
	struct field_value profile = export_pprof("");

	cr_assert_str_eq(pprof_text(profile, field(profile, 3, 0), 5), "/opt/my.solver");
}

static yajl_val member(yajl_val object, const char *key)
{
	yajl_val found = yajl_tree_get(object, (const char *[]){ key, NULL }, yajl_t_any);

	cr_assert(found, "no member %s", key);
	return found;
}

static yajl_val item(yajl_val array, size_t index)
{
	cr_assert(YAJL_IS_ARRAY(array) && index < array->u.array.len);
	return array->u.array.values[index];
}

static yajl_val cell_of(yajl_val owner, const char *table, size_t row, const char *column)
{
	return item(item(member(member(owner, table), "data"), row),
		    member(member(member(owner, table), "schema"), column)->u.number.i);
}

static size_t row_count(yajl_val owner, const char *table)
{
	return member(member(owner, table), "data")->u.array.len;
}

static const char *string_of(yajl_val thread, yajl_val index)
{
	return item(member(thread, "stringTable"), index->u.number.i)->u.string;
}

/* A sample's time, and its frames from the leaf. */
static const char *gecko_sample(yajl_val thread, size_t row)
{
	const char *text = cell_of(thread, "samples", row, "time")->u.number.r;

	for (yajl_val stack = cell_of(thread, "samples", row, "stack"); !YAJL_IS_NULL(stack);
	     stack = cell_of(thread, "stackTable", stack->u.number.i, "prefix")) {
		size_t frame =
			cell_of(thread, "stackTable", stack->u.number.i, "frame")->u.number.i;
		yajl_val line = cell_of(thread, "frameTable", frame, "line");

		text = scratch_text(
			"%s, %s:%s", text,
			string_of(thread, cell_of(thread, "frameTable", frame, "location")),
			YAJL_IS_NULL(line) ? "" : line->u.number.r);
	}
	return text;
}

static yajl_val export_firefox(const char *options)
{
	yajl_val profile =
		yajl_tree_parse(shell_ok("pitop export --format firefox %s", options), NULL, 0);

	cr_assert(profile);
	return profile;
}

Test(exports, firefox_has_threads_time_marks_and_tracks)
{
	yajl_val profile = export_firefox("run.pitop"), threads = member(profile, "threads");
	yajl_val front = item(threads, 0), back = item(threads, 1), tracks = item(threads, 2);
	yajl_val memory = item(member(profile, "counters"), 0);

	cr_assert_str_eq(member(back, "name")->u.string, "back");
	cr_assert_eq(row_count(front, "samples"), 300);
	cr_assert_eq(row_count(back, "samples"), 110);
	cr_assert_str_eq(gecko_sample(front, 20),
			 "20, blend (in app):3, draw (in app):20, main (in app):7");
	cr_assert_str_eq(gecko_sample(back, 109), "409, lost (in app):, [truncated]:");
	cr_assert_str_eq(string_of(tracks, cell_of(tracks, "markers", 0, "name")), "Mark");
	cr_assert_eq(cell_of(tracks, "markers", 0, "startTime")->u.number.d, 250);
	cr_assert_eq(cell_of(memory, "samples", 1, "time")->u.number.d, 500);
	cr_assert_eq(cell_of(memory, "samples", 1, "count")->u.number.d, 2000 * 1024);
	cr_assert_eq(member(member(profile, "meta"), "startTime")->u.number.d, 1000000);
	yajl_tree_free(profile);
}

Test(exports, firefox_spreads_waits_over_their_time)
{
	yajl_val profile = export_firefox("run.pitop --measure wait --from 0.6 --to 0.95");
	yajl_val back = item(member(profile, "threads"), 0);

	cr_assert_eq(row_count(back, "samples"), 350);
	cr_assert_str_eq(gecko_sample(back, 0), "600.5, nap (in app):, main (in app):7");
	cr_assert_str_eq(gecko_sample(back, 300), "900.5, hang (in app):, main (in app):7");
	yajl_tree_free(profile);
}

Test(exports, firefox_keeps_the_shares_of_unequal_samples)
{
	struct made_profile made;
	int heavy = 0;

	made_profile_init(&made);
	for (uint64_t i = 0; i < 200; i++)
		made_profile_sample(&made, i, "app", i < 100 ? "heavy" : "light",
				    (i < 100 ? 9 : 1) * NS_PER_MS);
	made_profile_save(&made, NS_PER_SECOND, "unequal.pitop");
	made_profile_free(&made);
	yajl_val profile = export_firefox("unequal.pitop 2>notes");
	yajl_val thread = item(member(profile, "threads"), 0);

	cr_assert_eq(row_count(thread, "samples"), 200);
	for (size_t row = 0; row < 200; row++)
		heavy += strstr(gecko_sample(thread, row), "heavy") != NULL;
	cr_assert_eq(heavy, 180);
	shell_ok("grep 'a sample stands for 5 ms' notes");
	yajl_tree_free(profile);
}

/*
 * 100 samples of 2 ms in "main", whose arguments are not for exports. No sample saw 600 ms more of
 * it, nor any of 400 threads of 0.5 ms.
 */
static void save_mostly_unsampled(void)
{
	struct made_profile made;
	struct recorder *recorder = &made.recorder;

	made_profile_init(&made);
	recorder_fact(recorder, "target", "main --customer ann (pid 1)");
	for (uint64_t ms = 0; ms < 1000; ms += 10)
		made_profile_sample(&made, ms * NS_PER_MS, "main", "work", 2 * NS_PER_MS);
	recorder->batch.processes.items[0].command =
		recorder_string(recorder, "main --customer ann");
	uint32_t stack = recorder_stack(recorder, EMPTY_STACK, recorder_unsampled_frame(recorder));

	for (uint32_t tid = 1; tid <= 401; tid++) {
		struct thread_record brief = { NO_ID, 0, tid, recorder_string(recorder, "brief") };
		struct context_record context = { tid > 1 ? recorder_thread(recorder, brief) : 0 };

		vector_push(&recorder->batch.samples,
			    (struct sample_record){
				    995 * NS_PER_MS, tid > 1 ? NS_PER_MS / 2 : 600 * NS_PER_MS,
				    made.measure, recorder_context(recorder, context), stack });
	}
	made_profile_save(&made, NS_PER_SECOND, "run.pitop");
	made_profile_free(&made);
}

Test(exports, folded_and_pprof_carry_unsampled_time_at_its_weight)
{
	uint64_t count = 0, time = 0;

	save_mostly_unsampled();
	cr_assert_str_eq(shell_ok("pitop export run.pitop | LC_ALL=C sort"),
			 "brief;[unsampled] 200\nmain;[unsampled] 600\nmain;work 200\n");
	struct field_value profile = export_pprof(""), sample;

	for (int i = 0; (sample = field(profile, 2, i)).at; i++) {
		struct field_value values = field(sample, 2, 0);

		count += take_varint(&values);
		time += take_varint(&values);
	}
	cr_assert_eq(count, 500);
	cr_assert_eq(time, NS_PER_SECOND);
	cr_assert_eq(field(profile, 12, 0).number, 2 * NS_PER_MS);
	cr_assert_null(field(profile, 3, 1).at, "only the program is a mapping");
}

Test(exports, firefox_has_as_many_samples_as_unsampled_time_is_long)
{
	size_t unsampled = 0, all = 0;

	save_mostly_unsampled();
	yajl_val profile = export_firefox("run.pitop"), threads = member(profile, "threads");

	for (size_t i = 0; i < threads->u.array.len; i++) {
		yajl_val thread = item(threads, i);
		double last = -1;

		for (size_t row = 0; row < row_count(thread, "samples"); row++, all++) {
			unsampled += strstr(gecko_sample(thread, row), ", [unsampled]:") != NULL;
			cr_assert_geq(cell_of(thread, "samples", row, "time")->u.number.d, last);
			last = cell_of(thread, "samples", row, "time")->u.number.d;
		}
	}
	cr_assert_eq(all, 500);
	cr_assert_eq(unsampled, 400);
	cr_assert_eq(member(member(profile, "meta"), "interval")->u.number.d, 2);
	yajl_val category =
		item(member(member(profile, "meta"), "categories"),
		     cell_of(item(threads, 1), "frameTable", 0, "category")->u.number.i);

	cr_assert_str_eq(member(category, "name")->u.string, "Other");
	yajl_tree_free(profile);
}

Test(exports, name_programs_and_not_their_arguments)
{
	save_mostly_unsampled();
	struct field_value pprof = export_pprof("");
	yajl_val firefox = export_firefox("run.pitop | tee firefox");

	cr_assert_str_eq(pprof_text(pprof, pprof, 13), "main");
	cr_assert_str_eq(member(member(firefox, "meta"), "product")->u.string, "main");
	shell_ok("! pitop export run.pitop | grep -a customer - plain firefox");
	yajl_tree_free(firefox);
}

Test(exports, take_their_format_from_the_name_and_say_what_is_wrong)
{
	shell_ok("pitop export run.pitop -o a.pb.gz && gzip -t a.pb.gz");
	shell_ok("pitop export run.pitop -o a.json && grep -q stackTable a.json");
	cr_assert_str_eq(shell_ok("pitop export run.pitop --thread front"),
			 "front;main;draw;blend 300\n");
	assert_refused(shell("pitop export run.pitop --format svg"), 2, "folded, pprof, firefox");
	assert_refused(shell("pitop export run.pitop --format pprof -o /dev/full"), 1, "space");
}

Test(exports, x_writes_what_is_on_screen_and_overwrites_nothing)
{
	scratch_write("pitop_1.folded", "mine");
	terminal_start(80, 24, "pitop export run.pitop --format pprof; read go; pitop run.pitop");
	terminal_await("not for a terminal");
	terminal_keys("Enter");
	terminal_await("Whole run");
	terminal_keys("Enter x Enter");
	terminal_await("Exported 0.0–1.0 s to .*pitop_2.folded");
	cr_assert_str_eq(shell_ok("cat pitop_[12].folded"), "minefront;main;draw;blend 300\n");
	terminal_keys("x Down Enter x Down Down Enter 3 x End Up Enter 5 v x End Enter");
	terminal_await("Exported .*pitop_2.json");
	cr_assert_str_eq(shell_ok("cat pitop_1.csv"),
			 shell_ok("pitop report run.pitop --thread front --format csv"));
	shell_ok("pitop export run.pitop --thread front --format pprof | cmp - pitop_1.pb.gz");
	shell_ok("pitop export run.pitop --thread front --format firefox | cmp - pitop_1.json");
	shell_ok("grep '\"depth\":3,.*\"function\":\"blend\"' pitop_2.json");
	cr_assert_str_eq(shell_ok("stat -c %%a pitop_2.* pitop_1.[cjp]* | uniq"), "600\n");
}
