/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ring of records for each CPU, mapped by the reader. The reader can write all of the mapping,
 * so the kernel keeps its own state elsewhere and never reads a record back.
 */
#ifndef PITOP_RING_H
#define PITOP_RING_H

#include <linux/mm_types.h>

#include "source.h"

struct pitop_rings;

/* A stay in this CPU's ring. Interrupts are off meanwhile, and an NMI finds the ring taken. */
struct pitop_writer {
	struct pitop_rings *rings;
	struct pitop_ring *ring;
	unsigned long interrupt_flags;
	u64 position;
	struct pitop_origin origin; /* entering sets the time and the CPU */
};

/* `urgent` wakes the reader at each record. Returns an ERR_PTR() on failure. */
struct pitop_rings *pitop_rings_create(struct pitop_reader *reader, u32 size, bool urgent);

/* There must be no writer left. */
void pitop_rings_destroy(struct pitop_rings *rings);

/* When it returns, every record that there will ever be is in the rings. */
void pitop_rings_stop(struct pitop_rings *rings);

int pitop_rings_map(struct pitop_rings *rings, struct vm_area_struct *area);
bool pitop_rings_want_reading(struct pitop_rings *rings);
void pitop_rings_add_status(struct pitop_rings *rings, struct pitop_status *status);

/*
 * Writing, in any context: enter; if that succeeds, reserve; if that does too, put no more than
 * was reserved and commit; leave. A failure has counted the record as lost.
 */
bool pitop_writer_enter(struct pitop_writer *writer, struct pitop_rings *rings);
bool pitop_writer_reserve(struct pitop_writer *writer, size_t size);
void pitop_writer_put(struct pitop_writer *writer, const void *bytes, size_t size);
void pitop_writer_commit(struct pitop_writer *writer);
void pitop_writer_leave(struct pitop_writer *writer);

/* Whether so many more bytes would fill the ring beyond seven eighths. */
bool pitop_writer_would_crowd(const struct pitop_writer *writer, size_t size);

/* The ring's memory at a position. Lowers `size` to what lies before the ring wraps. */
void *pitop_writer_at(const struct pitop_writer *writer, u64 position, size_t *size);

/* Sets a word that was stepped over, once its value is known. */
void pitop_writer_patch(const struct pitop_writer *writer, u64 position, const void *word);

static inline void pitop_writer_put_word(struct pitop_writer *writer, u64 word)
{
	pitop_writer_put(writer, &word, sizeof(word));
}

/* Steps over a word, and returns its position. */
static inline u64 pitop_writer_skip_word(struct pitop_writer *writer)
{
	writer->position += sizeof(u64);
	return writer->position - sizeof(u64);
}

#endif
