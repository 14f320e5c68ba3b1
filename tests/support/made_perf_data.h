/* Writes small perf.data files, in each of the forms that perf gives them. */
#pragma once

#include <linux/perf_event.h>

#include "base/machine.h"
#include "profile/file/codec.h"

/* An event's id is this plus its index. */
#define MADE_PERF_FIRST_ID 100

struct made_perf_event {
	struct perf_event_attr attributes;
	const char *name;
};

/* A zeroed one is empty. Its memory lives until the test ends, once it has been written. */
struct made_perf {
	struct made_perf_event events[4];
	size_t event_count;
	byte_vector records, build_ids;
	uint64_t extra_feature; /* an empty one, if not 0 */
	bool is_kept;
};

struct made_perf_sample {
	uint32_t event, pid, tid;
	uint16_t mode; /* 0: the user's */
	uint64_t time, address, period;
	const void *more; /* the fields after the period */
	size_t more_size;
};

struct made_perf_form {
	bool pipe;
	uint32_t compression;	  /* the type of the records, 81 or 83; or 0 */
	uint32_t attributes_size; /* 0: this machine's */
};

/* Every event gets an identifier, address, task, time, CPU and period. */
void made_perf_event(struct made_perf *made, const char *name, struct perf_event_attr attributes);

/* A record that is no sample. The size is that of the body, and the text after it may be NULL. */
void made_perf_record(struct made_perf *made, struct perf_event_header header, uint64_t time,
		      const void *body, const char *text);

void made_perf_sample(struct made_perf *made, struct made_perf_sample sample);
void made_perf_name(struct made_perf *made, uint64_t time, uint32_t pid, uint32_t tid,
		    const char *name);

/* With pid -1, in the kernel. */
void made_perf_mapping(struct made_perf *made, uint64_t time, uint32_t pid,
		       struct code_mapping mapping);
void made_perf_round(struct made_perf *made);
void made_perf_build_id(struct made_perf *made, const char *path, const char *build_id);

/* Writes it in the scratch folder, and returns its path. Add no more after this. */
const char *made_perf_write(struct made_perf *made, const char *name, struct made_perf_form form);
