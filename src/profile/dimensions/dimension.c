#include "profile/dimensions/dimension.h"

#define ADDRESS(constant, descriptor) &(descriptor),
static const struct dimension *const dimensions[] = { FOR_EACH_DIMENSION(ADDRESS) };

const struct dimension *dimension_at(dimension_id id)
{
	return id < DIMENSION_COUNT ? dimensions[id] : NULL;
}

dimension_id dimension_find(const char *name)
{
	for (dimension_id id = 0; id < DIMENSION_COUNT; id++)
		if (!strcmp(dimensions[id]->name, name))
			return id;
	return NO_ID;
}

const char *dimension_why_absent(const struct profile *profile, dimension_id id)
{
	return dimensions[id]->why_absent ? dimensions[id]->why_absent(profile) : NULL;
}

dimension_id dimension_next(const struct profile *profile, dimension_id id)
{
	do
		id = (id + 1) % DIMENSION_COUNT;
	while (dimension_why_absent(profile, id));
	return id;
}
