#include "profile/dimensions/dimension.h"

static const struct dimension *const dimensions[] = {
	[DIMENSION_THREAD] = &thread_dimension,
	&process_dimension,
	&name_dimension,
	&cpu_dimension,
	&cgroup_dimension,
	&native_task_dimension,
};

const struct dimension *dimension_at(dimension_id id)
{
	return id < ARRAY_SIZE(dimensions) ? dimensions[id] : NULL;
}

dimension_id dimension_find(const char *name)
{
	for (dimension_id id = 0; id < ARRAY_SIZE(dimensions); id++)
		if (!strcmp(dimensions[id]->name, name))
			return id;
	return NO_ID;
}

char *dimension_list_names(void)
{
	char *names = text_copy(dimensions[0]->name);

	for (dimension_id id = 1; id < ARRAY_SIZE(dimensions); id++)
		text_append(&names, "%s%s", dimension_at(id + 1) ? ", " : " or ",
			    dimensions[id]->name);
	return names;
}

const char *dimension_why_absent(const struct profile *profile, dimension_id id)
{
	return dimensions[id]->why_absent ? dimensions[id]->why_absent(profile) : NULL;
}

dimension_id dimension_next(const struct profile *profile, dimension_id id)
{
	do
		id = (id + 1) % ARRAY_SIZE(dimensions);
	while (dimension_why_absent(profile, id));
	return id;
}
