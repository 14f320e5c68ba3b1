/* A stack of a true recursion, copied whole, at the most frames that are unwound. */
#ifdef __x86_64__

#include <criterion/criterion.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/file.h"
#include "os/proc.h"
#include "programs/burn.h"
#include "support/scratch.h"
#include "unwind/unwinder.h"

#define STACK_SIZE (1 << 20)

static struct address_space space;
static struct unwound_stack result;
static struct registers registers;
static ucontext_t outside, inside;
static uint64_t callers_stack_pointer[4]; /* by depth, as the compiler knows it */

static void add_mapping(UNUSED void *context, const struct code_mapping *mapping)
{
	if (*mapping->path == '/')
		address_space_map(
			&space, mapping,
			binary_from_file(mapping->path, file_open_regular(mapping->path)));
}

SEPARATE static void recurse(int depth)
{
	if (depth < (int)ARRAY_SIZE(callers_stack_pointer))
		callers_stack_pointer[depth] = (uintptr_t)__builtin_dwarf_cfa();
	if (depth)
		recurse(depth - 1);
	else
		swapcontext(&inside, &outside);
	__asm__ volatile("" ::: "memory");
}

/* Leaves the recursion standing on a stack of its own, and unwinds that. */
static void unwind_at(int depth)
{
	uint8_t *stack = scratch_keep(memory_zeroed(STACK_SIZE, 1));

	getcontext(&inside);
	inside.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_SIZE };
	makecontext(&inside, (void (*)(void))recurse, 1, depth);
	swapcontext(&outside, &inside);
	const uint8_t *top = (const uint8_t *)inside.uc_mcontext.gregs[REG_RSP];

	registers.value[REGISTER_PC] = inside.uc_mcontext.gregs[REG_RIP];
	registers.value[REGISTER_FP] = inside.uc_mcontext.gregs[REG_RBP];
	registers.value[REGISTER_SP] = (uintptr_t)top;
	unwind_stack(&space, NULL, &registers, (struct stack_copy){ top, stack + STACK_SIZE - top },
		     &result);
}

Test(depth, of_8192_frames_is_whole_and_one_more_is_truncated)
{
	proc_read_mappings(getpid(), add_mapping, NULL);
	unwind_at(10);
	int others = (int)result.count - 10;

	cr_assert(result.complete && others > 0 && others < 5);
	unwind_at(8192 - others);
	cr_assert(result.complete && result.count == 8192);
	unwind_at(8193 - others);
	cr_assert(!result.complete && result.count == 8192);
}

Test(depth, each_frame_has_its_own_stack_pointer)
{
	proc_read_mappings(getpid(), add_mapping, NULL);
	unwind_at(10);
	cr_assert_eq(result.frames[0].stack_pointer, registers.value[REGISTER_SP]);
	/* A sanitizer wraps swapcontext() in a function of its own, which is then the first. */
	size_t caller = result.frames[0].binary == result.frames[1].binary ? 1 : 2;

	for (size_t i = 0; i < ARRAY_SIZE(callers_stack_pointer); i++)
		cr_assert_eq(result.frames[caller + i].stack_pointer, callers_stack_pointer[i]);
}

#endif
