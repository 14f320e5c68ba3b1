/* Power: the energy that each meter saw in each period. Meters overlap, so none are summed. */
#include <math.h>

#include "base/clock.h"
#include "sampling/period.h"
#include "sampling/samplers/common/level.h"
#include "sampling/samplers/power/power_meters.h"
#include "sampling/samplers/samplers.h"

/* Some firmware takes many milliseconds to answer, and samples wait meanwhile. */
#define REST_PER_READING 20
#define LONGEST_REST (5 * NS_PER_SECOND)

struct reading {
	uint64_t time; /* 0: there was none */
	int64_t value;
	struct level reserve;
};

struct power {
	struct sampler sampler;
	meter_vector meters;
	struct reading *readings; /* the last of each meter */
	uint64_t period; /* a sensor tells the power of one moment, so this is out of step too */
};

static struct series_description describe(const struct meter *meter, const char *name,
					  const char *unit, enum series_kind kind)
{
	return (struct series_description){ name, unit, kind, { { "source", meter->name } } };
}

static struct error *power_start(struct sampler *self)
{
	struct power *power = container_of(self, struct power, sampler);
	bool denied = meters_find(self->host->root, &power->meters);
	AUTO_FREE char *detail = NULL;

	if (!power->meters.count)
		return error_new(denied ? "only root may read the RAPL energy counters\n"
					  "Run pitop with sudo" :
					  "this machine has no RAPL, power sensor or battery");
	power->period = period_draw_time(sampler_period(self), 0);
	power->readings = memory_new_array(struct reading, power->meters.count);
	for (size_t i = 0; i < power->meters.count; i++) {
		const struct meter *meter = &power->meters.items[i];

		text_append(&detail, "%s%s%s", i ? ", " : "", meter->name,
			    meter->kind == METER_BATTERY ? " while it discharges" : "");
	}
	sampler_describe(self, "%s%s", detail, denied ? "; RAPL needs root" : "");
	return NULL;
}

/* In microjoules; negative where a counter was reset. */
static int64_t energy_between(const struct meter *meter, int64_t before, int64_t now, uint64_t span)
{
	if (meter->kind != METER_ENERGY)
		return llround(((double)before + (double)now) / 2 * clock_seconds(span));
	return now >= before ? now - before : meter->range > 0 ? meter->range - before + now : -1;
}

static void follow_reserve(struct sampler *self, const struct meter *battery, struct reading *last)
{
	struct series_description reserve = describe(battery, "reserve", "uWh", SERIES_LEVEL);
	int64_t value;

	if (last->time && meter_read_reserve(battery, &value))
		level_set(self, &last->reserve, &reserve, last->time, value);
}

static void read_meter(struct sampler *self, const struct meter *meter, struct reading *last)
{
	struct series_description amount = describe(meter, "energy", "uJ", SERIES_AMOUNT);
	/* A meter that gives no reading has its row all the same. */
	uint32_t series = sampler_series(self, &amount);
	int64_t value = 0;
	uint64_t now = meter_read(meter, &value) ? clock_now() : 0;

	if (now && last->time) {
		int64_t energy = energy_between(meter, last->value, value, now - last->time);

		if (energy >= 0)
			sampler_point(self, series, now, now - last->time, energy);
	}
	last->time = now;
	last->value = value;
	if (meter->kind == METER_BATTERY)
		follow_reserve(self, meter, last);
}

static struct error *power_poll(struct sampler *self, UNUSED enum poll_reason reason)
{
	struct power *power = container_of(self, struct power, sampler);
	uint64_t start = clock_now();

	for (size_t i = 0; i < power->meters.count; i++)
		read_meter(self, &power->meters.items[i], &power->readings[i]);
	uint64_t rest = (clock_now() - start) * REST_PER_READING;

	self->next_poll = start + MAX(power->period, MIN(rest, LONGEST_REST));
	return NULL;
}

static void power_stop(struct sampler *self)
{
	struct power *power = container_of(self, struct power, sampler);

	meters_free(&power->meters);
	free(power->readings);
}

extern const struct track_view power_view;

const struct sampler_type power_sampler = {
	.id = "pwr",
	.name = "Power sampler",
	.summary = "Reads the power that the machine draws.",
	.about = "The power that the machine and its parts draw, whatever the target is, and how "
		 "long the battery would last at that rate.",
	.source = "RAPL energy counters, hwmon power and energy sensors, and batteries while they "
		  "discharge, all in /sys.",
	.cost = "A small read for each source and period. Slow firmware is asked less often.",
	.needs = "One of those sources. RAPL needs root.",
	.on_by_default = true,
	.options = { READING_PERIOD("pwr", "250") },
	.views = { &power_view },
	.size = sizeof(struct power),
	.start = power_start,
	.poll = power_poll,
	.stop = power_stop,
};
