#include "runtimes/regions.h"

#include <inttypes.h>

#define MOST_KNOWN 1024

/* A JIT compiler leaves guard pages between its mappings, and changes their rights page by page. */
#define WIDEST_GAP (256 << 10)

static bool are_joined(const struct mapped_code *lower, const struct mapped_code *upper)
{
	return lower->binary->anonymous && upper->binary->anonymous &&
	       upper->start - lower->end <= WIDEST_GAP;
}

static struct code_region region_at(const struct address_space *space, uint64_t address)
{
	const struct mapped_code *mappings = space->mappings.items;
	size_t first = vector_partition_point(&space->mappings, it->end <= address), last = first;

	if (first == space->mappings.count || mappings[first].start > address)
		return (struct code_region){ address, address + 1 };
	while (first && are_joined(&mappings[first - 1], &mappings[first]))
		first--;
	while (last + 1 < space->mappings.count && are_joined(&mappings[last], &mappings[last + 1]))
		last++;
	return (struct code_region){ mappings[first].start, mappings[last].end };
}

/* A region that has grown keeps its row. */
static uint32_t function_of(struct code_regions *regions, struct recorder *recorder,
			    uint32_t binary, struct code_region region)
{
	if (recorder_renew_epoch(recorder, &regions->epoch) || regions->known.count == MOST_KNOWN)
		regions->known.count = 0;
	vector_for_each(known, &regions->known)
		if (known->start < region.end && region.start < known->end)
			return known->function;
	AUTO_FREE char *name = text_format("[generated code at 0x%" PRIx64 "]", region.start);

	region.function =
		recorder_function(recorder, binary, name, region.start, FUNCTION_NOT_FOUND);
	vector_push(&regions->known, region);
	return region.function;
}

uint32_t regions_frame(struct code_regions *regions, struct recorder *recorder,
		       const struct address_space *space, const struct binary *anonymous,
		       uint64_t address)
{
	uint32_t binary = recorder_binary(recorder, anonymous->path, NULL, BINARY_ANONYMOUS);
	uint32_t function = function_of(regions, recorder, binary, region_at(space, address));

	return recorder_frame(recorder, (struct frame_record){ address, binary },
			      (struct name_record){ .function = function });
}

void regions_free(struct code_regions *regions)
{
	vector_free(&regions->known);
}
