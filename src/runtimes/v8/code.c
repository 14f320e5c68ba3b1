#include "runtimes/v8/code.h"

#include "base/clock.h"
#include "runtimes/v8/maglev.h"

#define CODE_ALIGNMENT 32
#define BLOCK 4096
#define LARGEST_CODE (1 << 20)
#define STREAM_RELOCATIONS 16
#define KIND_MASK 15
#define MOST_INLININGS 4096
#define LONGEST_BYTECODE (1 << 20)
#define NS_PER_INSTRUCTION_BYTE 32
#define BYTES_MOVED_PER_NS 4
#define BARREN_NS 1000000000ULL

struct packed_inlining {
	uint64_t call;
	int32_t literal; /* -1 where a function is inlined into itself */
	uint32_t padding;
};

/*
 * Reads the header of the instructions that start at an address. Up to V8 10 they follow the Code
 * object itself, and later an InstructionStream that points to it.
 */
static bool read_header(struct v8_heap *heap, uint64_t start, struct v8_code_header *header)
{
	const struct v8_layout *layout = heap->layout;
	uint64_t object = start - layout->instructions_header + 1;
	uint64_t words[128 / V8_WORD + 1] = { 0 };
	size_t size = MAX(MAX(layout->code_size, layout->code_flags), layout->code_start) + V8_WORD;

	if (layout->types.instructions)
		object = v8_field(heap, object, V8_WORD);
	if (!v8_read(heap, object, 0, words, size) ||
	    (layout->types.instructions && words[layout->code_start / V8_WORD] != start))
		return false;
	*header = (struct v8_code_header){ start, object, words[layout->code_data / V8_WORD],
					   words[layout->code_table / V8_WORD] };
	memcpy(&header->size, (char *)words + layout->code_size, sizeof(header->size));
	header->kind = ((uint8_t *)words)[layout->code_flags] & KIND_MASK;
	return true;
}

static bool is_unchanged(struct v8_heap *heap, const struct v8_code_header *header)
{
	struct v8_code_header now;

	return read_header(heap, header->start, &now) && !memcmp(&now, header, sizeof(now));
}

/* Searches backwards for the nearest header. Instructions hardly ever look like two pointers. */
static bool search(struct v8_codes *codes, uint64_t address, struct v8_code_header *header)
{
	struct v8_heap *heap = codes->functions->heap;
	uint32_t before = heap->layout->instructions_header;
	uint64_t at = (address & ~(CODE_ALIGNMENT - 1ULL)) - before, block = 0;
	uint64_t words[BLOCK / V8_WORD + 1] = { 0 }, first_block = at / BLOCK;

	for (; address - at < LARGEST_CODE; at -= CODE_ALIGNMENT) {
		if (at / BLOCK != block) {
			block = at / BLOCK;
			if (map64_get(&codes->barren_blocks, block) != NO_ID ||
			    !v8_read(heap, block * BLOCK + 1, 0, words, BLOCK))
				break;
		}
		const uint64_t *word = &words[at % BLOCK / V8_WORD];

		if (V8_IS_POINTER(word[0]) && V8_IS_POINTER(word[1]) &&
		    read_header(heap, at + before, header) &&
		    v8_type(heap, header->object) == heap->layout->types.code)
			return address - header->start < header->size;
	}
	for (; block && block <= first_block; block++)
		map64_set(&codes->barren_blocks, block, 0);
	return false;
}

static uint32_t function_of(struct v8_functions *functions, uint64_t shared)
{
	struct v8_heap *heap = functions->heap;
	struct v8_identity identity;

	if (heap->layout->types.shared_wrapper &&
	    v8_type(heap, shared) == heap->layout->types.shared_wrapper)
		shared = v8_field(heap, shared, V8_WORD);
	return v8_identify(heap, shared, &identity) ? v8_functions_find(functions, &identity) :
						      NO_ID;
}

static void read_exits(struct v8_heap *heap, const struct v8_code_header *header,
		       struct v8_exits *exits)
{
	const struct v8_layout *layout = heap->layout;
	/* These follow the inlined calls in the deoptimisation data. */
	uint32_t start = V8_SMI(v8_element(heap, header->data, layout->deopt_inlinings + 1));
	uint32_t eager = V8_SMI(v8_element(heap, header->data, layout->deopt_inlinings + 2));
	uint32_t lazy = V8_SMI(v8_element(heap, header->data, layout->deopt_inlinings + 3));
	uint64_t stream = header->start - layout->instructions_header + 1;
	AUTO_VECTOR v8_bytes relocations = { 0 };

	if (!start || start > MIN(header->size, LARGEST_CODE) ||
	    (uint64_t)eager + lazy > V8_MOST_EXITS ||
	    !v8_byte_array(heap, layout->code_relocations ? header->object : stream,
			   layout->code_relocations ?: STREAM_RELOCATIONS, &relocations))
		return;
	*exits = (struct v8_exits){ start, eager, eager + lazy };
	v8_exits_decode(exits, &relocations);
}

static void read_maglev(struct v8_heap *heap, struct v8_code *code, const struct v8_exits *exits)
{
	uint64_t start = code->header.start + 1; /* as if it were an object */
	AUTO_VECTOR v8_bytes instructions = { 0 };
	AUTO_VECTOR v8_bytes safepoints = { 0 };
	uint8_t header[V8_SAFEPOINTS_HEADER];

	if (!exits->positions.count ||
	    !v8_read(heap, start, code->header.size, header, sizeof(header)))
		return;
	scan_budget_charge(&heap->budget, (uint64_t)exits->start * NS_PER_INSTRUCTION_BYTE);
	vector_extend(&instructions, exits->start, 0);
	vector_extend(&safepoints, v8_maglev_safepoints_size(heap->layout, header), 0);
	if (safepoints.count && v8_read(heap, start, 0, instructions.items, instructions.count) &&
	    v8_read(heap, start, code->header.size, safepoints.items, safepoints.count))
		v8_maglev_positions(heap->layout, &instructions, &safepoints, exits,
				    &code->inlinings, &code->positions);
}

static void read_positions(struct v8_heap *heap, struct v8_code *code)
{
	const struct v8_layout *layout = heap->layout;
	AUTO_VECTOR v8_bytes table = { 0 };
	struct v8_exits exits = { 0 };

	if (v8_byte_array(heap, code->header.object, layout->code_table, &table))
		v8_positions_decode(layout, &table, &code->positions);
	read_exits(heap, &code->header, &exits);
	if (!code->positions.count && code->header.kind == layout->baseline_kind + 1)
		read_maglev(heap, code, &exits);
	if (code->positions.count)
		v8_exits_append(&exits, &code->positions);
	vector_free(&exits.positions);
}

static void read_optimised(struct v8_functions *functions, struct v8_code *code)
{
	enum {
		ELEMENTS = 16
	};
	struct v8_heap *heap = functions->heap;
	const struct v8_layout *layout = heap->layout;
	uint64_t data = code->header.data,
		 literals = v8_element(heap, data, layout->deopt_literals);
	AUTO_VECTOR v8_bytes bytes = { 0 };
	struct packed_inlining packed;

	code->function = function_of(functions, v8_element(heap, data, layout->deopt_shared));
	if (code->function == NO_ID ||
	    !v8_byte_array(heap, data, ELEMENTS + layout->deopt_inlinings * V8_WORD, &bytes))
		return;
	for (size_t i = 0; i < MIN(bytes.count / sizeof(packed), MOST_INLININGS); i++) {
		memcpy(&packed, bytes.items + i * sizeof(packed), sizeof(packed));
		uint32_t function =
			packed.literal == -1 ?
				code->function :
				function_of(functions, v8_element(heap, literals, packed.literal));

		vector_push(&code->inlinings,
			    (struct v8_inlining){ v8_position_unpack(packed.call), function });
	}
	read_positions(heap, code);
}

static void read_baseline(struct v8_heap *heap, struct v8_code *code)
{
	const struct v8_layout *layout = heap->layout;
	uint64_t array = code->header.data;
	AUTO_VECTOR v8_bytes table = { 0 };
	AUTO_VECTOR v8_bytes bytecode = { 0 };
	AUTO_VECTOR v8_positions of_bytecode = { 0 };

	if (v8_type(heap, array) == layout->types.interpreter_data)
		array = v8_field(heap, array, V8_WORD);
	uint32_t length = V8_SMI(v8_field(heap, array, V8_BYTECODE_LENGTH));

	if (v8_type(heap, array) != layout->types.bytecode || length > LONGEST_BYTECODE ||
	    !v8_byte_array(heap, array, layout->bytecode_positions, &table))
		return;
	v8_positions_decode(layout, &table, &of_bytecode);
	vector_extend(&bytecode, length, 0);
	if (v8_read(heap, array, layout->bytecode_start, bytecode.items, length) &&
	    v8_byte_array(heap, code->header.object, layout->code_table, &table))
		v8_positions_of_baseline(layout, &table, &bytecode, &of_bytecode, &code->positions);
}

static void free_code(struct v8_code *code)
{
	vector_free(&code->positions);
	vector_free(&code->inlinings);
}

static size_t bytes_of(const struct v8_code *code)
{
	return sizeof(*code) + code->positions.capacity * sizeof(*code->positions.items) +
	       code->inlinings.capacity * sizeof(*code->inlinings.items);
}

static bool read_code(struct v8_functions *functions, struct v8_code *code)
{
	const struct v8_layout *layout = functions->heap->layout;

	if (code->header.kind == layout->regexp_kind) {
		code->kind = V8_CODE_REGEXP;
	} else if (code->header.kind == layout->baseline_kind) {
		code->kind = V8_CODE_BASELINE;
		read_baseline(functions->heap, code);
	} else if (code->header.kind > layout->baseline_kind) {
		code->kind = V8_CODE_OPTIMISED;
		read_optimised(functions, code);
	}
	if (is_unchanged(functions->heap, &code->header))
		return true;
	free_code(code);
	return false;
}

static size_t index_of(const struct v8_codes *codes, uint64_t address)
{
	return vector_partition_point(&codes->codes, it->header.start + it->header.size <= address);
}

/* Replaces whatever lay in its range. */
static struct v8_code *keep(struct v8_codes *codes, const struct v8_code *code)
{
	size_t index = index_of(codes, code->header.start);

	while (index < codes->codes.count &&
	       codes->codes.items[index].header.start < code->header.start + code->header.size) {
		codes->bytes -= bytes_of(&codes->codes.items[index]);
		free_code(&codes->codes.items[index]);
		vector_remove(&codes->codes, index);
	}
	vector_push(&codes->codes, *code);
	struct v8_code *place = &codes->codes.items[index];

	memmove(place + 1, place, (codes->codes.count - 1 - index) * sizeof(*place));
	*place = *code;
	codes->bytes += bytes_of(code);
	scan_budget_charge(&codes->functions->heap->budget,
			   (codes->codes.count - index) * sizeof(*place) / BYTES_MOVED_PER_NS);
	return place;
}

/* The collector was moving them, so another reading may do better. */
static bool lacks_functions(const struct v8_code *code)
{
	vector_for_each(inlining, &code->inlinings)
		if (inlining->function == NO_ID)
			return true;
	return code->kind == V8_CODE_OPTIMISED && code->function == NO_ID;
}

struct v8_code *v8_codes_find(struct v8_codes *codes, uint64_t address, uint64_t time)
{
	size_t index = index_of(codes, address);
	struct v8_code *known =
		index < codes->codes.count && codes->codes.items[index].header.start <= address ?
			&codes->codes.items[index] :
			NULL;

	/* Samples come in batches, so this is one check for each. */
	if (known && time < known->last_seen)
		return known;
	struct v8_heap *heap = codes->functions->heap;
	bool is_spent = scan_budget_is_spent(&heap->budget);
	uint64_t now = clock_now();

	if (known && (is_spent || !lacks_functions(known)) && is_unchanged(heap, &known->header)) {
		known->last_seen = now;
		return known;
	}
	if (is_spent)
		return NULL;
	if (now - codes->barren_since > BARREN_NS) {
		map64_clear(&codes->barren_blocks);
		codes->barren_since = now;
	}
	struct v8_code code = { .first_seen = now, .last_seen = now, .function = NO_ID };

	if (search(codes, address, &code.header) && read_code(codes->functions, &code))
		return keep(codes, &code);
	/* It has gone since it was last seen, or its process has, and nothing else is there. */
	if (known)
		known->last_seen = now;
	return known;
}

void v8_codes_clear(struct v8_codes *codes)
{
	vector_for_each(code, &codes->codes)
		free_code(code);
	vector_free(&codes->codes);
	map64_free(&codes->barren_blocks);
	*codes = (struct v8_codes){ codes->functions };
}
