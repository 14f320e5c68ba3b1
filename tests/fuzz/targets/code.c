/* Machine code that has no unwind table, and the names that a JIT compiler gives its code. */
#include "fuzz/fuzz.h"
#include "runtimes/perf_map/jit_map.h"
#include "unwind/processor.h"

#define START 0x1000

struct given_code {
	struct code_reader reader;
	struct fuzz_bytes bytes;
};

static bool read_code(const struct code_reader *reader, uint64_t address, void *bytes, size_t size)
{
	struct fuzz_bytes code = container_of(reader, struct given_code, reader)->bytes;

	if (address - START >= code.size)
		return false;
	memcpy(bytes, code.at + (address - START), MIN(size, code.size - (address - START)));
	return true;
}

static void check_rule(const struct unwind_rule *rule)
{
	fuzz_check(rule->register_count <= REGISTER_COUNT && rule->cfa_register < REGISTER_COUNT &&
		   rule->operation_count <= RULE_MAX_OPERATIONS);
	for (size_t i = 0; i < rule->register_count; i++)
		fuzz_check(rule->registers[i].number < REGISTER_COUNT);
}

/* What is known of the place, its offset, and the code. */
static void run_code(struct fuzz_bytes input)
{
	uint8_t known = fuzz_take_number(&input, 1);
	uint64_t offset = fuzz_take_number(&input, 1) % MAX(input.size, 1), slot;
	struct code_query query = { START + offset, known & 1, known & 2 };
	struct given_code code = { { read_code }, input };
	struct unwind_rule rule;

	if (known & 4) {
		query.function_start = START;
		query.function_end = START + input.size;
		query.is_entered_by_call = known & 8;
	}
	unwind_rule_clear(&rule);
	processor_rule_from_code(&code.reader, &query, &rule);
	check_rule(&rule);
	processor_may_follow_call(&code.reader, query.address);
	architecture_stub_layout(input.at, input.size);
	architecture_stub_slot(input.at, input.size, START, &slot);
#ifdef __x86_64__
	if (processor_needs_red_zone(&rule))
		processor_avoid_red_zone(&code.reader, START, &rule);
#endif
}

static void seed_code(fuzz_seeds *seeds)
{
	/* A frame, a realigned stack, a call, a branch and a return, for x86-64 and for arm64. */
	static const char x86[] = "\x55\x48\x89\xe5\x53\x48\x83\xe4\xe0\x48\x83\xec\x20\xe8\0\0\0\0"
				  "\x74\x06\x62\xf1\x7c\x48\x28\xc1\x48\x8b\x5d\xf8\xc9\xc3";
	static const uint32_t arm64[] = { 0xa9bf7bfd, 0x910003fd, 0x94000000,
					  0xb4000020, 0xa8c17bfd, 0xd65f03c0 };

	for (uint8_t known = 0; known < 16; known += 3) {
		fuzz_seed(seeds, (uint8_t[]){ known, known % 2 ? 17 : 9 }, 2);
		fuzz_put(vector_last(seeds), x86, sizeof(x86) - 1);
	}
	fuzz_seed(seeds, (uint8_t[]){ 12, 8 }, 2);
	fuzz_put(vector_last(seeds), arm64, sizeof(arm64));
}

const struct fuzz_target code_target = { "code", run_code, seed_code };

/* How much comes at a time, and the text. */
static void run_jit_map(struct fuzz_bytes input)
{
	size_t step = fuzz_take_number(&input, 1) + 1;
	struct jit_map map = { 0 };

	for (; input.size; map.written++) {
		struct fuzz_bytes piece = fuzz_take(&input, step);

		jit_map_feed(&map, (const char *)piece.at, piece.size);
	}
	jit_map_end_text(&map);
	vector_for_each(entry, &map.entries) {
		uint64_t address = entry->start + entry->size - 1;
		uint32_t found = jit_map_find(&map, address, map.written / 2);

		fuzz_check(found == NO_ID || address - map.entries.items[found].start <
						     map.entries.items[found].size);
	}
	jit_map_free(&map);
}

static void seed_jit_map(fuzz_seeds *seeds)
{
	fuzz_seed_text(seeds, "\0201000 80 first\n0x1040 0x20000 LazyCompile:*second a.js:1\r\n"
			      "ffffffffffffff00 ff last");
}

const struct fuzz_target jit_map_target = { "jit_map", run_jit_map, seed_jit_map };
