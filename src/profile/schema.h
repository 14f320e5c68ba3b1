/* The layout of each kind of record, as data: one table drives storing, reading and checking. */
#pragma once

#include "base/error.h"
#include "profile/records.h"

/* The numbers of a chunk's sections. They are stored, and give the order of definition. */
enum section_id {
	SECTION_NONE,
	SECTION_STRINGS,
	SECTION_FACTS,
	SECTION_BINARIES,
	SECTION_FUNCTIONS,
	SECTION_FRAMES,
	SECTION_NAMES,
	SECTION_STACKS,
	SECTION_PROCESSES,
	SECTION_THREADS,
	SECTION_CONTEXTS,
	SECTION_MEASURES,
	SECTION_MEASURINGS,
	SECTION_SAMPLES,
	SECTION_LOSSES,
	SECTION_STATES,
	SECTION_SERIES,
	SECTION_LABELS,
	SECTION_POINTS,
	SECTION_MARKS,
	SECTION_ORIGINS,
	SECTION_INLINES,
	SECTION_INLININGS,
	SECTION_OPENINGS,
	SECTION_COUNT,
};

#define FIRST_RECORD_SECTION SECTION_FACTS
#define SCHEMA_MAX_FIELDS 6

/* About 36 years, which keeps sums of times far from overflow. */
#define LONGEST_RUN (1ULL << 60)

struct field {
	uint8_t offset, size;
	bool delta;		/* stored as the difference from the row before */
	bool added;		/* older files end before this column, and it reads 0 */
	bool own_id;		/* the record's own id: one defined before, or the next */
	enum section_id refers; /* an id that this section has defined */
	uint64_t limit;		/* every value is below this, unless it is 0 */
};

struct section {
	const char *name;
	size_t vector_offset; /* in struct batch */
	size_t record_size;
	struct field fields[SCHEMA_MAX_FIELDS + 1]; /* up to one of size 0 */
};

extern const struct section schema[SECTION_COUNT];

size_t section_count(const struct section *section, const struct batch *batch);

/* Adds zeroed records. */
void section_extend(const struct section *section, struct batch *batch, size_t count);

uint64_t section_get(const struct section *section, const struct batch *batch, size_t row,
		     const struct field *field);

/* Returns false if the value does not fit. */
bool section_set(const struct section *section, struct batch *batch, size_t row,
		 const struct field *field, uint64_t value);

/* How many ids of each kind exist. */
struct id_counts {
	uint64_t of[SECTION_COUNT];
	uint64_t forgotten_stacks; /* ids from 1 up to this one may not be used again */
};

/* Before the first batch: the built-in ids. */
struct id_counts id_counts_initial(void);

/* Checks every value of the batch. If all are good, adds its definitions to the counts. */
struct error *schema_check(const struct batch *batch, struct id_counts *counts);
