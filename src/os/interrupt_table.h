/* Reads /proc/interrupts and /proc/softirqs, and gives what each count has grown by. */
#pragma once

#include "base/error.h"
#include "base/intern.h"

/* In place of a CPU, for a line that has one count for the whole machine. */
#define INTERRUPT_NO_CPU NO_ID

/* Its texts are valid only during the call that it is handed to. */
struct interrupt_count {
	const char *irq;  /* the line's label: "24", "LOC", "NET_RX" */
	const char *name; /* its handlers, or what the kernel calls it */
	uint32_t softirq; /* the number of a softirq, or NO_ID */
	uint32_t cpu;
	uint32_t growth;
};

struct interrupt_reader {
	void (*found)(struct interrupt_reader *self, const struct interrupt_count *count);
};

/* One file's counts at the last reading. A zeroed table has had none. */
struct interrupt_table {
	struct intern_pool labels;
	struct map64 index_of; /* by label and CPU */
	id_vector counts;
	id_vector cpus; /* that had a column */
};

/*
 * Reads the file, and calls back for each count that can be compared with an earlier one: none at
 * the first reading, and none of a CPU that has just come online. `span` is the time since the
 * last reading. The reader may be NULL.
 */
struct error *interrupt_table_read(struct interrupt_table *table, const char *root, bool softirqs,
				   uint64_t span, struct interrupt_reader *reader);

void interrupt_table_free(struct interrupt_table *table);
