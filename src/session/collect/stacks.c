#include "session/collect/stacks.h"

#include "symbols/unwind/call_chain.h"

static uint32_t user_frame(struct stacks *stacks, const struct process *process,
			   struct code_place place)
{
	struct site *site = &place.binary->sites.items[place.site];

	if (place.binary->anonymous && stacks->jit.enabled)
		return jit_names_frame(&stacks->jit, process, place.binary, site->address);
	if (place.binary->anonymous && stacks->recorded) {
		uint32_t frame = stacks->recorded->generated_frame(stacks->recorded, process->pid,
								   site->address);

		if (frame != NO_ID)
			return frame;
	}
	if (site->label == NO_ID)
		site->label = user_names_frame(&stacks->user, stacks->recorder, place.binary,
					       site->address);
	return site->label;
}

/* A frame outside any process's binaries. */
static uint32_t add_frame(struct stacks *stacks, struct map64 *frames, uint64_t address,
			  const char *path, enum binary_kind kind, struct code_name name)
{
	uint32_t binary = recorder_binary(stacks->recorder, path, NULL, kind);
	uint32_t function = user_names_function(stacks->recorder, binary, path, name);
	uint32_t frame = recorder_frame(stacks->recorder, (struct frame_record){ address, binary },
					(struct name_record){ .function = function });

	map64_set(frames, address, frame);
	return frame;
}

static uint32_t stray_frame(struct stacks *stacks, uint64_t address)
{
	uint32_t frame = map64_get(&stacks->stray_frames, address);

	return frame != NO_ID ?
		       frame :
		       add_frame(stacks, &stacks->stray_frames, address, "[unknown]",
				 BINARY_ANONYMOUS, (struct code_name){ CODE_UNKNOWN, address });
}

static uint32_t kernel_frame(struct stacks *stacks, uint64_t address)
{
	uint32_t frame = map64_get(&stacks->kernel_frames, address);
	struct code_name name = { CODE_UNKNOWN, address };

	if (frame != NO_ID)
		return frame;
	struct kernel_name found =
		stacks->recorded ? stacks->recorded->kernel_name(stacks->recorded, address) :
				   kernel_names_find(&stacks->kernel, address);

	if (stacks->kernel.way == KERNEL_HIDDEN && !stacks->kernel_frames.count)
		recorder_fact(stacks->recorder, "kernel_names", "hidden by kernel.kptr_restrict");
	if (found.symbol)
		name = (struct code_name){ CODE_SYMBOL, found.start, found.symbol };
	return add_frame(stacks, &stacks->kernel_frames, address, found.module, BINARY_KERNEL,
			 name);
}

static uint32_t truncated_root(struct stacks *stacks)
{
	return recorder_stack(stacks->recorder, EMPTY_STACK, TRUNCATED_FRAME);
}

static uint32_t user_stack(struct stacks *stacks, struct process *process,
			   const struct sample_event *sample)
{
	struct unwound_stack *unwound = &stacks->unwound;

	if (sample->user == USER_NONE)
		return sample->kernel_frame_count ? EMPTY_STACK : truncated_root(stacks);
	if (sample->user_frame_count)
		call_chain_resolve(&process->space, sample->user_frames, sample->user_frame_count,
				   unwound);
	else
		unwind_stack(&process->space, jit_names_code(&stacks->jit, process),
			     &sample->registers, sample->stack, unwound);
	/* The program that called exec is gone, so the kernel's entry is all the root there is. */
	if (process->in_exec && !unwound->count && sample->kernel_frame_count)
		return EMPTY_STACK;
	process->in_exec = false;
	uint32_t stack = unwound->complete ? EMPTY_STACK : truncated_root(stacks);

	if (!unwound->count)
		return recorder_stack(stacks->recorder, stack,
				      stray_frame(stacks, sample->registers.value[REGISTER_PC]));
	for (size_t i = unwound->count; i-- > 0;)
		stack = recorder_stack(stacks->recorder, stack,
				       user_frame(stacks, process, unwound->frames[i]));
	return stack;
}

static uint32_t guest_stack(struct stacks *stacks, uint64_t address)
{
	uint32_t frame = map64_get(&stacks->guest_frames, address);

	if (frame == NO_ID)
		frame = add_frame(stacks, &stacks->guest_frames, address, "[guest]",
				  BINARY_ANONYMOUS, (struct code_name){ CODE_UNKNOWN, address });
	return recorder_stack(stacks->recorder, truncated_root(stacks), frame);
}

uint32_t stacks_of_sample(struct stacks *stacks, struct process *process,
			  const struct sample_event *sample)
{
	if (sample->in_guest)
		return guest_stack(stacks, sample->registers.value[REGISTER_PC]);
	bool charge_user = sample->charge_user && sample->user != USER_NONE;
	uint32_t stack = sample->kernel_cut && !charge_user ? truncated_root(stacks) :
							      user_stack(stacks, process, sample);

	if (charge_user && stack != EMPTY_STACK)
		return stack;
	for (size_t i = sample->kernel_frame_count; i-- > 0;)
		stack = recorder_stack(stacks->recorder, stack,
				       kernel_frame(stacks, sample->kernel_frames[i] - (i > 0)));
	return stack;
}

void stacks_forget_ids(struct stacks *stacks)
{
	user_names_forget_ids(&stacks->user);
	jit_names_forget_ids(&stacks->jit);
	map64_free(&stacks->kernel_frames);
	map64_free(&stacks->stray_frames);
	map64_free(&stacks->guest_frames);
}

void stacks_free(struct stacks *stacks)
{
	stacks_forget_ids(stacks);
	user_names_free(&stacks->user);
	jit_names_free(&stacks->jit);
	kernel_names_free(&stacks->kernel);
}
