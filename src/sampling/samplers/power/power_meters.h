/* Finds and reads what measures power in /sys: RAPL zones, hwmon sensors and batteries. */
#pragma once

#include "base/text.h"

enum meter_kind {
	METER_ENERGY,  /* a counter of microjoules */
	METER_POWER,   /* microwatts at the moment */
	METER_BATTERY, /* the same, while it discharges */
};

struct meter {
	enum meter_kind kind;
	char *name;    /* unique */
	char *path;    /* of its file, or a battery's folder */
	char *asleep;  /* of its device's runtime status, or NULL */
	int64_t range; /* where a counter wraps; 0 if that is not known */
};

typedef VECTOR(struct meter) meter_vector;

/* Adds the meters. Returns whether RAPL is there but may not be read. */
bool meters_find(const char *root, meter_vector *meters);

/* Returns false if it has no reading now. */
bool meter_read(const struct meter *meter, int64_t *value);

/* What is left in a battery, in microwatt-hours. */
bool meter_read_reserve(const struct meter *battery, int64_t *reserve);

void meters_free(meter_vector *meters);
