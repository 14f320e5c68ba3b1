/* Python's capture and readers, on made-up memory in each version's layout. */
#include <criterion/criterion.h>

#include "runtimes/python/codes.h"
#include "runtimes/python/layout.h"
#include "runtimes/python/merge.h"
#include "support/made_python.h"
#include "support/scratch.h"

static struct made_python python;
static struct python_codes codes;
static struct python_stack stack;
static uint64_t chain[2], leaf;

static void tear_down(void)
{
	made_python_free(&python);
	python_codes_free(&codes);
	python_stack_free(&stack);
}

TestSuite(python_memory, .fini = tear_down);

/* Sets up the next version, whose sampled thread is in Cart.total. False after the last. */
static bool next_version(int *index)
{
	static const uint32_t minors[] = { 9, 10, 11, 12, 13, 14, 13, 14 };

	if (*index == ARRAY_SIZE(minors))
		return false;
	tear_down();
	made_python_init(&python, minors[*index], *index >= 6);
	chain[0] = made_python_code(&python, "<module>", "/srv/main.py", 1);
	chain[1] = made_python_code(&python, "Cart.total", "/srv/cart.py", 40);
	leaf = made_python_thread(&python, MADE_THREAD_POINTER, chain, 2);
	++*index;
	return true;
}

static void capture(void)
{
	cr_assert(python_stack_parse(&stack, made_python_capture(&python)));
}

/* The frames of the last capture, as the memory now names them. */
static const char *names(void)
{
	struct python_reader reader = { &python.memory, &python.plan, 10000 };
	const char *text = "";

	vector_for_each(call, &stack.calls) {
		const struct python_known_code *known = python_codes_find(&codes, &reader, 1, call);

		text = known ? scratch_text(
				       "%s%s %s:%u;", text, known->name, known->file,
				       python_lines_find(&known->lines, call->frame->instruction)) :
			       scratch_text("%s?;", text);
	}
	return text;
}

#define MODULE "<module> /srv/main.py:2;"
#define WHOLE MODULE "Cart.total /srv/cart.py:41;"

static uint64_t word_at(uint64_t address)
{
	return python_word(&(struct python_reader){ &python.memory, &python.plan, 1 }, address);
}

Test(python_memory, has_the_frames_of_the_sampled_thread)
{
	for (int version = 0; next_version(&version);) {
		/* A thread that is being started bears its creator's id, and has no frames. */
		made_python_thread(&python, MADE_THREAD_POINTER, NULL, 0);
		made_python_thread(&python, MADE_THREAD_POINTER + 0x100000, chain, 1);
		capture();
		cr_assert_str_eq(names(), WHOLE);
		cr_assert(stack.python_is_whole);
	}
}

/* Zeros after a table's entries change none of its lines. */
static void pad_line_table(uint64_t code, size_t size)
{
	const struct python_offsets *at = &python.plan.at;
	uint16_t entry = word_at(word_at(code + at->code_lines) + at->bytes_data);
	uint64_t table = made_python_object(&python, "bytes", at->bytes_data + size);

	made_python_set(&python, table + at->object_length, size);
	made_python_write(&python, table + at->bytes_data, &entry, sizeof(entry));
	made_python_set(&python, code + at->code_lines, table);
}

Test(python_memory, long_line_tables_are_read_no_faster_than_the_run_goes_on)
{
	int version = 2;

	next_version(&version);
	pad_line_table(chain[1], 1 << 20);
	capture();
	for (int reads = 0; !strcmp(names(), WHOLE); reads++) {
		cr_assert_lt(reads, 100);
		python_codes_free(&codes);
	}
	cr_assert_str_eq(names(), MODULE "Cart.total /srv/cart.py:0;");
	python_codes_free(&codes);
	codes.budget.now += NS_PER_SECOND;
	cr_assert_str_eq(names(), WHOLE);
}

Test(python_memory, a_name_is_the_one_that_was_there_at_the_sample)
{
	for (int version = 0; next_version(&version);) {
		uint64_t name = word_at(chain[1] + python.plan.at.code_name);

		capture();
		made_python_write(&python, name + python.plan.at.string_ascii, "Shop", 4);
		cr_assert_str_eq(names(), WHOLE);
		capture();
		cr_assert_str_eq(names(), MODULE "Shop.total /srv/cart.py:41;");
	}
}

Test(python_memory, code_that_was_replaced_keeps_its_name_and_loses_its_line)
{
	for (int version = 0; next_version(&version);) {
		capture();
		made_python_set(&python, chain[1] + python.plan.at.code_name,
				made_python_string(&python, "other"));
		cr_assert_str_eq(names(), MODULE "Cart.total /srv/cart.py:0;");
	}
}

Test(python_memory, code_that_was_met_once_is_known_after_the_process_has_ended)
{
	for (int version = 0; next_version(&version);) {
		capture();
		names();
		capture();
		python.bytes.count = 0;
		cr_assert_str_eq(names(), WHOLE);
	}
}

Test(python_memory, wild_pointers_and_huge_lengths_give_no_name)
{
	for (int version = 0; next_version(&version);) {
		uint64_t name = word_at(chain[0] + python.plan.at.code_name);

		made_python_set(&python, name + python.plan.at.object_length, 1ULL << 62);
		made_python_set(&python, leaf + python.plan.at.frame_code, 0xdead0000dead0000);
		capture();
		cr_assert_str_eq(names(), "?;?;");
	}
}

Test(python_memory, a_loop_of_frames_is_cut)
{
	for (int version = 0; next_version(&version);) {
		made_python_set(&python, leaf + python.plan.at.frame_previous, leaf);
		capture();
		cr_assert_not(stack.python_is_whole);
		cr_assert_gt(stack.calls.count, 2000);
	}
}

Test(python_memory, a_loop_of_threads_gives_no_frames)
{
	for (int version = 0; next_version(&version);) {
		made_python_thread(&python, MADE_THREAD_POINTER + 0x100000, chain, 1);
		uint64_t other = word_at(python.interpreter + python.plan.at.interpreter_threads);

		made_python_set(&python, other + python.plan.at.thread_next, other);
		capture();
		cr_assert_str_eq(names(), "");
	}
}

Test(python_memory, a_frame_that_is_not_linked_yet_is_no_root)
{
	for (int version = 0; next_version(&version);) {
		made_python_set(&python, leaf + python.plan.at.frame_previous, 0);
		capture();
		if (python.plan.minor >= 11)
			cr_assert_str_eq(names(), "");
	}
}

Test(python_memory, wide_strings_become_utf8)
{
	for (int version = 0; next_version(&version);) {
		const struct python_offsets *at = &python.plan.at;
		struct python_reader reader = { &python.memory, &python.plan, 10 };
		uint64_t string = made_python_object(&python, "str", at->string_wide + 16);

		made_python_set(&python, string + at->object_length, 4);
		made_python_set(&python, string + at->object_length + 16,
				12 << at->string_kind_bit);
		made_python_write(&python, string + at->string_wide, U"aß語🐍", 16);
		cr_assert_str_eq(scratch_keep(python_string(&reader, string)), "aß語🐍");
	}
}

Test(python_memory, a_table_of_offsets_is_checked)
{
	uint64_t table[128] = { 0, 0x030d05f0 };
	struct python_plan plan;

	for (size_t i = 3; i < ARRAY_SIZE(table); i++)
		table[i] = 8;
	cr_assert_not(python_layout_adopt(&plan, table, ARRAY_SIZE(table)));
	memcpy(table, "xdebugpy", 8); // NOLINT(bugprone-not-null-terminated-result)
	table[5] = 640;		      /* runtime_state.interpreters_head */
	cr_assert(python_layout_adopt(&plan, table, ARRAY_SIZE(table)));
	cr_assert_eq(plan.at.runtime_interpreters, 640);
	table[29] = 4096; /* interpreter_frame.previous */
	cr_assert_not(python_layout_adopt(&plan, table, ARRAY_SIZE(table)));
	table[29] = 8;
	table[1] = 0x030f00f0;
	cr_assert_not(python_layout_adopt(&plan, table, ARRAY_SIZE(table)));
}

/* One function as three versions compile it. dis.findlinestarts() gave the offsets and lines. */
Test(python_memory, line_tables_are_decoded_as_python_does)
{
	static const struct {
		uint32_t minor, size;
		const char *table;
		uint32_t starts[8][2];
	} cases[] = {
		{ 9,
		  14,
		  "\x00\x01\x08\x7f\x00\x4a\x08\x01\x04\x01\x02\xff\x06\x02",
		  { { 0, 2 }, { 8, 203 }, { 16, 204 }, { 20, 205 }, { 22, 204 }, { 28, 206 } } },
		{ 10,
		  14,
		  "\x08\x01\x00\x7f\x08\x4a\x04\x01\x02\x01\x06\xff\x04\x02",
		  { { 0, 2 }, { 8, 203 }, { 16, 204 }, { 20, 205 }, { 22, 204 }, { 28, 206 } } },
		{ 14,
		  46,
		  "\x80\x00\xd8\x03\x04\x80\x51\x85\x33\x80\x11\xf3\x52\x06\x00\x0b\x0c\x80\x51\xdc"
		  "\x04\x05\x80\x61\xd8\x03\x04\xf3\x03\x01\x05\x06\x82\x21\xf1\x03\x00\x0b\x0c\xf0"
		  "\x06\x00\x09\x0a\x80\x18",
		  { { 0, 1 },
		    { 2, 2 },
		    { 20, 203 },
		    { 30, 204 },
		    { 42, 205 },
		    { 44, 204 },
		    { 58, 203 },
		    { 62, 206 } } },
	};

	array_for_each(one, cases) {
		AUTO_VECTOR python_lines lines = { 0 };

		python_lines_decode(&lines, one->minor, 1, (const uint8_t *)one->table, one->size);
		for (size_t i = 0; i < 8 && one->starts[i][1]; i++) {
			cr_assert_eq(python_lines_find(&lines, one->starts[i][0]),
				     one->starts[i][1]);
			cr_assert(!i || python_lines_find(&lines, one->starts[i][0] - 2) ==
						one->starts[i - 1][1]);
		}
	}
}
