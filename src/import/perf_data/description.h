/*
 * What a perf.data file says about itself: its events, the machine, and the binaries' build ids.
 * A zeroed description is empty. It owns its texts, which are untrusted.
 */
#pragma once

#include "base/error.h"
#include "base/intern.h"
#include "import/perf_data/bytes.h"
#include "import/perf_data/format.h"

struct perf_data_event {
	struct perf_event_attr attributes;
	const char *name; /* NULL if the file gives none */
};

/* Such an event only carries mappings, forks and names. */
static inline bool perf_data_is_dummy(const struct perf_event_attr *attributes)
{
	return attributes->type == PERF_TYPE_SOFTWARE && attributes->config == PERF_COUNT_SW_DUMMY;
}

struct build_id_text {
	char text[2 * PERF_DATA_BUILD_ID_BYTES + 1];
};

/* The path under which the kernel's own build id and mapping are listed. */
#define PERF_DATA_KERNEL "[kernel.kallsyms]"

struct perf_data_description {
	VECTOR(struct perf_data_event) events;
	struct map64 event_of_id;
	const char *host, *release, *machine, *command; /* or NULL */
	uint64_t time_of_day, time_then; /* one moment on both clocks; 0 if it was not recorded */
	struct map64 build_id_of_path;	 /* both are ids of texts */
	struct intern_pool texts;
};

struct error *perf_data_add_event(struct perf_data_description *description,
				  struct bytes attributes, struct bytes ids);

/* Whether perf_data_add_feature() has any use for it. */
bool perf_data_wants_feature(uint64_t feature);

/* Why a file with this feature cannot be read, to follow its name; or NULL. */
const char *perf_data_refusal(uint64_t feature);

/* Returns false if it is malformed. */
bool perf_data_add_feature(struct perf_data_description *description, uint64_t feature,
			   struct bytes body);

/* One of the records, header and all, that stand for the file's header in the pipe format. */
struct error *perf_data_describe(struct perf_data_description *description, struct bytes record);

struct build_id_text perf_data_build_id_text(struct bytes id);

/* The one build id that the header lists for the path, or NULL. */
const char *perf_data_build_id(const struct perf_data_description *description, const char *path);

/* As perf would call it. The caller frees it. */
char *perf_data_event_name(const struct perf_data_event *event);

void perf_data_description_free(struct perf_data_description *description);
