#include "collect/kernel_samples.h"

#include "base/clock.h"
#include "base/text.h"

/* Each frame but the first is a return address, which can lie past the end of its function. */
static struct kernel_function function_at(struct kernel_names *names,
					  const struct sample_event *sample, size_t depth)
{
	return kernel_names_function(names, sample->kernel_frames[depth] - (depth > 0));
}

/* For a sample with pid 0: the idle task's, or in a container also a kernel thread's. */
static enum sample_owner find_owner(struct kernel_names *names, const struct sample_event *sample)
{
	enum sample_owner owner = OWNER_IDLE;

	for (size_t depth = 0; depth < sample->kernel_frame_count; depth++) {
		enum kernel_role role = function_at(names, sample, depth).role;

		if (role == KERNEL_ROLE_THREAD)
			return OWNER_THREAD;
		if (role == KERNEL_ROLE_INTERRUPT)
			owner = OWNER_INTERRUPTS;
	}
	return owner;
}

/*
 * By the time of the interrupt, the function may have called another, which is taken off. If it
 * has returned instead, its callers are not known.
 */
static void place_precise_address(struct kernel_samples *self, struct kernel_names *names,
				  struct sample_event *sample)
{
	uint64_t function = kernel_names_function(names, sample->precise_address).start;
	size_t count = MIN(sample->kernel_frame_count, ARRAY_SIZE(self->frames)), depth = 0;

	while (depth < count && function_at(names, sample, depth).start != function)
		depth++;
	memcpy(self->frames, sample->kernel_frames + depth, (count - depth) * sizeof(uint64_t));
	self->frames[0] = sample->precise_address;
	sample->kernel_frames = self->frames;
	sample->kernel_frame_count = MAX(count - depth, 1);
	sample->kernel_cut |= depth == count;
}

/* The number of frames in the innermost interrupt or softirq, its entry included; or 0. */
static size_t interrupt_depth(struct kernel_names *names, const struct sample_event *sample)
{
	for (size_t depth = 0; depth < sample->kernel_frame_count; depth++) {
		enum kernel_role role = function_at(names, sample, depth).role;

		if (role == KERNEL_ROLE_INTERRUPT)
			return depth + 1;
		if (role == KERNEL_ROLE_AFTER_INTERRUPT)
			break;
	}
	return 0;
}

/* The code under an interrupt did not cause its events, so the stack starts at its entry. */
static void charge_interrupt(struct sample_event *sample, size_t depth)
{
	sample->owner = OWNER_INTERRUPTS;
	sample->user = USER_NONE;
	sample->has_task = false;
	sample->kernel_frame_count = MIN(sample->kernel_frame_count, depth ?: 1);
	sample->kernel_cut = !depth;
}

const struct sample_event *kernel_samples_settle(struct kernel_samples *self,
						 struct kernel_names *names,
						 const struct sample_event *sample)
{
	bool trims = sample->leaf_only && sample->kernel_frame_count;
	size_t depth = sample->charge_user ? interrupt_depth(names, sample) : 0;
	bool in_interrupt = depth || (sample->charge_user && sample->owner == OWNER_INTERRUPTS);

	if (sample->owner != OWNER_UNSURE && !sample->precise_address && !trims && !in_interrupt)
		return sample;
	enum sample_owner owner =
		sample->owner == OWNER_UNSURE ? find_owner(names, sample) : sample->owner;

	if (sample->only_interrupts && owner != OWNER_INTERRUPTS)
		return NULL;
	self->settled = *sample;
	self->settled.owner = owner;
	if (sample->precise_address)
		place_precise_address(self, names, &self->settled);
	if (in_interrupt)
		charge_interrupt(&self->settled, depth);
	if (trims) {
		self->settled.kernel_frame_count = 1;
		self->settled.kernel_cut = true;
	}
	return &self->settled;
}

static struct thread *thread_of(struct threadless_row *row, const char *name)
{
	if (row->thread.process)
		return &row->thread;
	row->process = (struct process){ .ended = TIME_NEVER };
	row->thread = (struct thread){ .process = &row->process, .ended = TIME_NEVER };
	text_set(row->process.name, sizeof(row->process.name), name);
	text_set(row->thread.name, sizeof(row->thread.name), name);
	return &row->thread;
}

struct thread *kernel_samples_thread(struct kernel_samples *self,
				     const struct sample_event *settled)
{
	if (settled->owner == OWNER_IDLE)
		return thread_of(&self->idle, "[idle]");
	if (settled->owner == OWNER_INTERRUPTS)
		return thread_of(&self->interrupts, "[interrupts]");
	return NULL;
}
