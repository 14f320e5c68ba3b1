#include "runtimes/v8/maglev.h"

#include "unwind/x86/instruction.h"

#define MOST_STEPS 32

struct safepoint_format {
	uint32_t count;
	size_t offset_bytes, index_bytes, entry_bytes;
};

/* An instruction that has a position, or after which the code does not simply go on. */
struct mark {
	enum {
		MARK_EXIT,
		MARK_BRANCH,
		MARK_JUMP,
		MARK_END
	} kind;
	uint32_t end;	 /* the offset of the next instruction */
	uint32_t target; /* the index of the exit, or the offset that it jumps to */
};

typedef VECTOR(struct mark) mark_vector;

static uint32_t number_at(const uint8_t *bytes, size_t size)
{
	uint32_t number = 0;

	memcpy(&number, bytes, MIN(size, sizeof(number)));
	return number;
}

static struct safepoint_format format_of(const struct v8_layout *layout, const uint8_t *header)
{
	uint32_t sizes = number_at(header + layout->safepoint_count + 4, 4);
	struct safepoint_format format = { number_at(header + layout->safepoint_count, 4),
					   sizes >> 4 & 7, sizes >> 7 & 7 };

	/* The return address, the exit's index and offset, a count of slots, and registers. */
	format.entry_bytes = 2 * format.offset_bytes + format.index_bytes + 1 + (sizes >> 1 & 7);
	if (!(sizes & 1))
		format.count = 0;
	return format;
}

size_t v8_maglev_safepoints_size(const struct v8_layout *layout, const uint8_t *header)
{
	struct safepoint_format format = format_of(layout, header);
	size_t size = V8_SAFEPOINTS_HEADER + format.count * format.entry_bytes;

	return size <= V8_LONGEST_SAFEPOINTS ? size : 0;
}

/* The calls that have an exit, in order. Returns false if the table and the exits do not agree. */
static bool find_calls(const struct v8_layout *layout, const v8_bytes *safepoints,
		       const struct v8_exits *exits, mark_vector *calls)
{
	struct safepoint_format format = format_of(layout, safepoints->items);

	if (v8_maglev_safepoints_size(layout, safepoints->items) != safepoints->count)
		return false;
	for (size_t i = 0; i < format.count; i++) {
		const uint8_t *entry =
			safepoints->items + V8_SAFEPOINTS_HEADER + i * format.entry_bytes;
		uint32_t end = number_at(entry, format.offset_bytes);
		/* Both are stored plus 1, so that 0 is none. */
		uint32_t index = number_at(entry + format.offset_bytes, format.index_bytes);
		uint32_t offset = number_at(entry + format.offset_bytes + format.index_bytes,
					    format.offset_bytes);

		if (!index--)
			continue;
		if (index >= exits->count || offset - 1 != exits->start + index * V8_EXIT_BYTES ||
		    end > exits->start || (calls->count && end <= vector_last(calls)->end))
			return false;
		vector_push(calls, (struct mark){ MARK_EXIT, end, index });
	}
	return true;
}

static void mark_instruction(struct x86_instruction instruction, uint32_t end,
			     const struct v8_exits *exits, mark_vector *marks)
{
	uint32_t target = end + instruction.amount, index = (target - exits->start) / V8_EXIT_BYTES;

	if (instruction.effect == X86_RETURN)
		vector_push(marks, (struct mark){ MARK_END, end });
	else if (instruction.effect != X86_JUMP && instruction.effect != X86_BRANCH)
		return;
	else if (index < exits->count)
		vector_push(marks, (struct mark){ MARK_EXIT, end, index });
	else if (target < exits->start)
		vector_push(marks,
			    (struct mark){ instruction.effect == X86_JUMP ? MARK_JUMP : MARK_BRANCH,
					   end, target });
}

static void find_marks(const v8_bytes *instructions, const mark_vector *calls,
		       const struct v8_exits *exits, mark_vector *marks)
{
	size_t next_call = 0;

	for (uint32_t at = 0; at < instructions->count;) {
		uint8_t bytes[X86_DECODE_BYTES] = { 0 };

		memcpy(bytes, instructions->items + at,
		       MIN(sizeof(bytes), instructions->count - at));
		struct x86_instruction instruction = x86_decode(bytes);

		at += MAX(instruction.length, 1);
		/*
		 * A jump table amid the code puts the decoding out of step, up to a call at most.
		 */
		if (next_call < calls->count && at >= calls->items[next_call].end) {
			vector_push(marks, calls->items[next_call]);
			at = calls->items[next_call++].end;
		} else {
			mark_instruction(instruction, at, exits, marks);
		}
	}
}

static size_t mark_after(const mark_vector *marks, uint32_t offset)
{
	return vector_partition_point(marks, it->end <= offset);
}

/* A loop without checks has only this: a branch to a call that comes back, to handle interrupts. */
static void follow_slow_path(const mark_vector *marks, struct mark *branch)
{
	size_t first = mark_after(marks, branch->target);

	if (branch->target > branch->end && first + 1 < marks->count &&
	    marks->items[first].kind == MARK_EXIT && marks->items[first + 1].kind == MARK_JUMP &&
	    marks->items[first + 1].target == branch->end)
		*branch = (struct mark){ MARK_EXIT, branch->end, marks->items[first].target };
}

/* Whether the branch leads to just behind a jump that comes back to it. */
static bool leaves_loop(const mark_vector *marks, const struct mark *branch)
{
	size_t after = mark_after(marks, branch->target);
	const struct mark *back = &marks->items[after - !!after];

	return branch->target > branch->end && back->kind == MARK_JUMP &&
	       back->target < branch->end;
}

/* The innermost inlined call that holds both. A call has a higher number than its caller. */
static int32_t call_around(const v8_inlinings *inlinings, int32_t one, int32_t other)
{
	while (one != other) {
		int32_t *inner = one > other ? &one : &other;

		if ((size_t)*inner >= inlinings->count ||
		    inlinings->items[*inner].call.inlining >= *inner)
			return V8_NOT_INLINED;
		*inner = inlinings->items[*inner].call.inlining;
	}
	return one;
}

struct search {
	const mark_vector *marks;
	const struct v8_exits *exits;
	const v8_inlinings *inlinings;
	unsigned int steps;
	size_t fork_count, forks[MOST_STEPS]; /* the marks to which untried branches lead */
};

/* That of the first exit that is reached from a mark if no branch is taken. */
static struct v8_position follow_way(struct search *search, size_t index)
{
	const mark_vector *marks = search->marks;

	for (; search->steps < MOST_STEPS && index < marks->count; search->steps++) {
		const struct mark *mark = &marks->items[index];

		if (mark->kind == MARK_EXIT)
			return search->exits->positions.items[mark->target];
		if (mark->kind == MARK_END)
			break;
		if (mark->kind == MARK_BRANCH && !leaves_loop(marks, mark))
			search->forks[search->fork_count++] = mark_after(marks, mark->target);
		index = mark->kind == MARK_JUMP ? mark_after(marks, mark->target) : index + 1;
	}
	return (struct v8_position){ V8_NO_POSITION, V8_NOT_INLINED };
}

/* Of the code before a mark. `behind` is the inlined call of the last exit before that code. */
static struct v8_position position_before(struct search *search, size_t index, int32_t behind)
{
	search->steps = search->fork_count = 0;
	struct v8_position ahead = follow_way(search, index);
	int32_t call = ahead.inlining, entered = call_around(search->inlinings, behind, call);

	while (search->fork_count && call > entered)
		call = call_around(
			search->inlinings, call,
			follow_way(search, search->forks[--search->fork_count]).inlining);
	call = MAX(call, entered);
	return call == ahead.inlining ? ahead : (struct v8_position){ V8_NO_POSITION, call };
}

void v8_maglev_positions(const struct v8_layout *layout, const v8_bytes *instructions,
			 const v8_bytes *safepoints, const struct v8_exits *exits,
			 const v8_inlinings *inlinings, v8_positions *positions)
{
	AUTO_VECTOR mark_vector calls = { 0 };
	AUTO_VECTOR mark_vector marks = { 0 };
	struct search search = { &marks, exits, inlinings };
	int32_t behind = V8_NOT_INLINED;

	positions->count = 0;
	if (!exits->positions.count || !find_calls(layout, safepoints, exits, &calls))
		return;
	find_marks(instructions, &calls, exits, &marks);
	vector_for_each(mark, &marks)
		if (mark->kind == MARK_BRANCH)
			follow_slow_path(&marks, mark);
	for (size_t i = 0; i <= marks.count; i++) {
		struct v8_position position = position_before(&search, i, behind);

		if (!i ||
		    memcmp(&position, &vector_last(positions)->position, sizeof(position)) != 0)
			vector_push(positions, (struct v8_position_entry){
						       i ? marks.items[i - 1].end : 0, position });
		if (i < marks.count && marks.items[i].kind == MARK_EXIT)
			behind = position.inlining;
	}
}
