#include "sampling/samplers/common/level.h"

void level_set(struct sampler *sampler, struct level *level,
	       const struct series_description *description, uint64_t time, int64_t value)
{
	if (sampler_renew_epoch(sampler, &level->epoch))
		level->open = false;
	if (level->open && level->value == value)
		return;
	if (!level->open)
		level->series = sampler_series(sampler, description);
	level->open = true;
	level->value = value;
	sampler_point(sampler, level->series, time, 0, value);
}

void level_end(struct sampler *sampler, struct level *level, uint64_t time)
{
	if (level->open && !sampler_renew_epoch(sampler, &level->epoch))
		sampler_point(sampler, level->series, time, 0, LEVEL_ENDED);
	level->open = false;
}
