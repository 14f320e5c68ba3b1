#include "runtimes/python/merge.h"

bool python_stack_parse(struct python_stack *stack, const struct captured *captured)
{
	stack->header = python_result_parse(captured, &stack->calls);
	stack->python_is_whole = !captured->is_cut;
	return stack->header;
}

/* The first native frame from that one on in whose part of the stack the address lies; or 0. */
static size_t frame_holding(const struct python_stack *stack, size_t first, uint64_t address)
{
	const struct python_place *places = stack->places.items;

	for (size_t i = first; i < stack->places.count; i++)
		if (places[i].stack_pointer <= address && address < places[i - 1].stack_pointer)
			return i;
	return 0;
}

/* Frames that no native one holds stay with their callers, which keeps their order. */
static void pair_by_address(struct python_stack *stack)
{
	struct python_place *places = stack->places.items;
	size_t last = 0;

	for (size_t i = 0; i < stack->calls.count; i++) {
		uint64_t anchor = stack->calls.items[i].frame->anchor;
		size_t holder = anchor ? frame_holding(stack, last + 1, anchor) : 0;

		if (holder) {
			last = holder;
			places[last].native.role = ROLE_EVALUATOR;
		}
		*(last ? &places[last].frames_end : &stack->outer_frames) = i + 1;
	}
}

/*
 * Each frame has a call of the loop. The innermost call has no frame while it begins and ends.
 * Otherwise it is the outer ones that are missing on one side, as under a greenlet.
 */
static void pair_by_count(struct python_stack *stack)
{
	size_t loops = 0, left = stack->calls.count;

	vector_for_each(place, &stack->places)
		loops += place->native.role == ROLE_EVALUATOR;
	bool skips_one = loops == left + 1 && stack->native_is_whole && stack->python_is_whole;

	for (size_t i = stack->places.count; i-- && left;) {
		struct python_place *place = &stack->places.items[i];

		if (place->native.role == ROLE_EVALUATOR && !skips_one)
			place->frames_end = left--;
		skips_one &= place->native.role != ROLE_EVALUATOR;
	}
	stack->outer_frames = left;
}

/* Where the native stack is whole, nothing lies beyond it: the outermost call gets those frames. */
static void keep_within_root(struct python_stack *stack)
{
	vector_for_each(place, &stack->places) {
		if (stack->native_is_whole && place->native.role == ROLE_EVALUATOR) {
			place->frames_end = MAX(place->frames_end, stack->outer_frames);
			stack->outer_frames = 0;
		}
	}
}

/* A call within the last Python frame, and not itself the innermost, runs code that was missed. */
static void mark_missed_calls(struct python_stack *stack)
{
	bool may_lack_frames = stack->calls.count;

	for (size_t i = stack->places.count; i--;) {
		struct python_place *place = &stack->places.items[i];

		if (place->frames_end)
			return;
		if (place->native.role != ROLE_EVALUATOR)
			continue;
		place->look = may_lack_frames ? LOOK_HIDDEN : LOOK_UNNAMED;
		may_lack_frames = false;
	}
}

/* Frames of the interpreter that follow each other, with no evaluation loop among them. */
struct run {
	struct python_place *first, *end;
	bool is_in_python;   /* a Python frame is above it */
	bool leads_to_loop;  /* so it is how that was called */
	bool serves_library; /* native code of another binary has called it */
};

/*
 * What the loop calls to add two numbers or to look a name up is how a Python function executes.
 * A builtin and the collector are work of their own, and so are the named functions within them.
 */
static void choose_looks(const struct python_stack *stack, struct run run)
{
	bool is_work = run.serves_library && !run.leads_to_loop, is_collecting = false;
	bool is_hosts = stack->is_embedded && !run.is_in_python;

	if (!run.is_in_python && !run.leads_to_loop)
		return;
	for (struct python_place *place = run.first; place < run.end; place++) {
		const struct python_native *native = &place->native;

		is_hosts &= native->role != ROLE_INTERFACE && native->role != ROLE_DISPATCH;
		if (native->may_collect && stack->header->is_collecting && !is_collecting) {
			place->look = LOOK_COLLECTOR;
			is_collecting = true;
			is_work = !run.leads_to_loop;
		} else if (native->role == ROLE_BUILTIN) {
			place->look = native->has_symbol ? LOOK_PLAIN :
				      native->builtin	 ? LOOK_BUILTIN :
							   LOOK_HIDDEN;
			is_work = !run.leads_to_loop;
		} else if (!is_hosts && native->role != ROLE_HOST &&
			   (!is_work || !native->has_symbol || native->role == ROLE_DISPATCH)) {
			place->look = LOOK_HIDDEN;
		}
	}
}

static bool is_in_run(const struct python_place *place, const struct python_place *end)
{
	if (place->is_generated && place + 1 < end && place[1].native.role == ROLE_EVALUATOR)
		return true;
	return place->native.role != ROLE_FOREIGN && place->native.role != ROLE_EVALUATOR;
}

/* On Linux, CPython's other locks are semaphores. */
static void mark_wait_for_gil(struct python_place *place, struct python_place *end)
{
	while (place + 1 < end && !(place->native.may_take_gil && place[1].is_waiting))
		place++;
	if (place + 1 >= end)
		return;
	place->look = LOOK_GIL;
	while (++place < end)
		place->look = LOOK_HIDDEN;
}

void python_stack_merge(struct python_stack *stack)
{
	vector_reserve(&stack->places, 1);
	struct python_place *first = stack->places.items, *end = first + stack->places.count;

	stack->outer_frames = 0;
	if (stack->has_anchors)
		pair_by_address(stack);
	else
		pair_by_count(stack);
	keep_within_root(stack);
	struct run run = { .is_in_python = stack->outer_frames };

	for (struct python_place *place = first; place < end; place = MAX(place + 1, run.end)) {
		run.first = run.end = place;
		if (place->native.role == ROLE_EVALUATOR) {
			place->look = LOOK_HIDDEN;
			run.is_in_python = true;
		}
		while (run.end < end && is_in_run(run.end, end))
			run.end++;
		run.leads_to_loop = run.end < end && run.end->native.role == ROLE_EVALUATOR;
		run.serves_library = place > first && place[-1].native.role == ROLE_FOREIGN;
		choose_looks(stack, run);
	}
	mark_missed_calls(stack);
	mark_wait_for_gil(first, end);
}

void python_stack_free(struct python_stack *stack)
{
	vector_free(&stack->places);
	vector_free(&stack->calls);
}
