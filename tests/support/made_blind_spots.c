#include "support/made_blind_spots.h"

void made_profile_unsampled(struct made_profile *made, uint64_t time, uint32_t thread,
			    uint64_t weight)
{
	struct recorder *recorder = &made->recorder;
	uint32_t frame = intern_text(&made->frames, UNSAMPLED);

	if (frame == recorder->frame_count)
		recorder_unsampled_frame(recorder);
	uint32_t context =
		recorder_context(recorder, (struct context_record){ thread, CPU_NOT_RECORDED });
	uint32_t stack = recorder_stack(recorder, EMPTY_STACK, frame);

	vector_push(&recorder->batch.samples,
		    (struct sample_record){ time, weight, made->measure, context, stack });
}

void made_profile_take_stacks(struct made_profile *made, uint64_t time, bool on)
{
	uint32_t sampler = recorder_string(&made->recorder, "gfc");

	vector_push(&made->recorder.batch.states,
		    (struct state_record){ time, sampler, on ? STATE_ON : STATE_OFF });
}
