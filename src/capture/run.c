#include "capture/run.h"

#include <string.h>

#include "base/machine.h"
#include "capture/list.h"

_Static_assert(CAPTURE_REGISTERS == REGISTER_COUNT && CAPTURE_FP == REGISTER_FP &&
		       CAPTURE_SP == REGISTER_SP && CAPTURE_PC == REGISTER_PC,
	       "captures number the registers as the unwinder does");
_Static_assert(offsetof(struct capture_run, words) - offsetof(struct capture_run, label) ==
		       sizeof(struct captured),
	       "a run ends with its result");

bool read_user(struct capture_run *run, void *to, __u64 address, __u64 size)
{
	if (run->memory->read(run->memory, address, to, size))
		return true;
	memset(to, 0, size);
	return false;
}

const struct captured *capture_run(struct capture_run *run, const struct capture_plan *plan)
{
	return capture_all_steps(run, plan) ? (const struct captured *)&run->label : NULL;
}

struct capture_plan capture_plan_make(uint32_t kind, uint32_t version, const void *block,
				      size_t size)
{
	struct capture_plan plan = { { kind, version } };

	memcpy(plan.words, block, MIN(size, sizeof(plan.words)));
	return plan;
}
