#include "runtimes/jvm/loops.h"

#ifdef __x86_64__

#include "unwind/x86/instruction.h"

#define NEARBY 2048
#define MOST_INSTRUCTIONS 384

/* The ways through the code are searched breadth first, so the shortest is found first. */
struct way {
	const struct jvm_pc *first, *last;
	uint32_t at;	 /* an offset in the window */
	uint32_t passed; /* scopes */
};

struct search {
	uint64_t start;
	size_t size, count;
	uint8_t bytes[NEARBY + X86_DECODE_BYTES];
	bool seen[2][NEARBY]; /* by ways without a scope, and with one */
	struct way ways[MOST_INSTRUCTIONS];
};

static void go_on(struct search *search, struct way way, int64_t to)
{
	if (to < 0 || (size_t)to >= search->size || search->count == MOST_INSTRUCTIONS ||
	    search->seen[!!way.first][to])
		return;
	search->seen[!!way.first][to] = true;
	way.at = to;
	search->ways[search->count++] = way;
}

struct jvm_loop jvm_find_loop(const struct code_reader *code, const struct jvm_blobs *blobs,
			      const struct jvm_blob *blob, uint64_t address)
{
	struct search search = { MAX(address - NEARBY / 2, blob->identity.start), .count = 1 };
	uint32_t goal = search.ways[0].at = address - search.start;
	struct jvm_loop loop = { 0 };

	search.size = MIN(NEARBY, blob->identity.start + blob->identity.size - search.start);
	if (goal >= search.size || !code->read(code, search.start, search.bytes, search.size))
		return loop;
	for (size_t i = 0; i < search.count; i++) {
		struct way way = search.ways[i];

		if (i && way.at == goal && way.first)
			return (struct jvm_loop){ way.first, way.last,
						  loop.lacks_safepoint && way.passed > 1 };
		if (i && way.at == goal) {
			loop.lacks_safepoint = true;
			continue;
		}
		struct x86_instruction next = x86_decode(search.bytes + way.at);
		int64_t end = (int64_t)way.at + next.length;
		/* A call's scope is at its end, and that of any other instruction at its start. */
		uint64_t place = search.start + (next.effect == X86_CALL ? (uint64_t)end : way.at);
		const struct jvm_pc *pc = jvm_blob_next_pc(blobs, blob, place);

		if (pc && blob->code + pc->offset == place && pc != way.last) {
			way.first = way.first ?: pc;
			way.last = pc;
			way.passed++;
		}
		if (next.effect == X86_RETURN || next.effect == X86_STOP ||
		    next.effect == X86_JUMP_BY_SLOT)
			continue;
		if (next.effect != X86_JUMP)
			go_on(&search, way, end);
		if (next.effect == X86_JUMP || next.effect == X86_BRANCH)
			go_on(&search, way, end + next.amount);
	}
	return loop;
}

#else

struct jvm_loop jvm_find_loop(const struct code_reader *code UNUSED,
			      const struct jvm_blobs *blobs UNUSED,
			      const struct jvm_blob *blob UNUSED, uint64_t address UNUSED)
{
	return (struct jvm_loop){ 0 };
}

#endif
