#include "runtimes/regions.h"

#include <criterion/criterion.h>

static struct recorder recorder;
static struct code_regions regions;
static struct address_space space;
static struct binary *anonymous;

static void map(uint64_t start)
{
	address_space_map(&space, &(struct code_mapping){ start, 0x1000 }, anonymous);
}

static uint32_t function_at(uint64_t address)
{
	regions_frame(&regions, &recorder, &space, anonymous, address);
	return vector_last(&recorder.batch.names)->function;
}

Test(regions, are_one_function_however_they_grow)
{
	recorder_init(&recorder);
	anonymous = binary_anonymous("[anonymous]");
	map(0x100000);
	map(0x9000000);
	uint32_t first = function_at(0x100010);

	map(0xff000);
	map(0x102000);
	cr_assert_eq(function_at(0x100800), first);
	cr_assert_eq(function_at(0xff010), first);
	cr_assert_eq(function_at(0x102010), first);
	cr_assert_neq(function_at(0x9000010), first);
	regions_free(&regions);
	address_space_clear(&space);
	binary_free(anonymous);
	recorder_free(&recorder);
}
