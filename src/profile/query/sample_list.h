/* A selection's samples one by one, for the exports that show when each was taken. */
#pragma once

#include "profile/query/selection.h"

struct listed_sample {
	uint64_t end, weight;
	struct sample_key what;
};

typedef VECTOR(struct listed_sample) sample_list;

/* Those that pass the filter, in order of their ends. Spans are clipped to the interval. */
sample_list sample_list_make(struct profile *profile, const struct selection *selection,
			     const struct filter *filter);
