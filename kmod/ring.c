// SPDX-License-Identifier: GPL-2.0
#include "ring.h"

#include <linux/irq_work.h>
#include <linux/log2.h>
#include <linux/percpu.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/timekeeping.h>
#include <linux/vmalloc.h>

#include "compat.h"

/* One session's rings may take this part of the machine's memory. */
#define MEMORY_DIVISOR 8

/* Only its own CPU writes it. */
struct pitop_ring {
	struct perf_event_mmap_page *control; /* NULL for a CPU that was not present at the start */
	u64 head;
	u64 woken_at; /* the head when the reader was last woken */
	u64 kept;
	u64 lost_told;
	atomic64_t lost; /* an NMI may add to it during a write */
	bool taken;
};

struct pitop_rings {
	struct pitop_ring __percpu *of_cpu;
	u32 size, wake_size;
	bool stopped;
	struct pitop_reader *reader;
	struct irq_work wake; /* a writer may be in an NMI, or hold the scheduler's locks */
};

struct lost_record {
	struct perf_event_header header;
	u64 id, lost;
	struct pitop_origin origin;
};

static void wake_reader(struct irq_work *work)
{
	struct pitop_rings *rings = container_of(work, struct pitop_rings, wake);

	wake_up_interruptible_poll(&rings->reader->waiters, EPOLLIN | EPOLLRDNORM);
}

static int allocate_rings(struct pitop_rings *rings)
{
	unsigned int cpu;

	if ((u64)num_present_cpus() * (rings->size / PAGE_SIZE) > totalram_pages() / MEMORY_DIVISOR)
		return -ENOMEM;
	for_each_present_cpu(cpu) {
		struct perf_event_mmap_page *control;

		if (fatal_signal_pending(current))
			return -EINTR;
		control = vmalloc_user(PAGE_SIZE + rings->size);
		if (!control)
			return -ENOMEM;
		control->data_offset = PAGE_SIZE;
		control->data_size = rings->size;
		per_cpu_ptr(rings->of_cpu, cpu)->control = control;
	}
	return 0;
}

struct pitop_rings *pitop_rings_create(struct pitop_reader *reader, u32 size, bool urgent)
{
	struct pitop_rings *rings;
	int error;

	if (!is_power_of_2(size) || size < PITOP_SMALLEST_RING || size > PITOP_LARGEST_RING)
		return ERR_PTR(-EINVAL);
	rings = kzalloc(sizeof(*rings), GFP_KERNEL);
	if (!rings)
		return ERR_PTR(-ENOMEM);
	rings->of_cpu = alloc_percpu(struct pitop_ring);
	if (!rings->of_cpu) {
		kfree(rings);
		return ERR_PTR(-ENOMEM);
	}
	rings->size = size;
	rings->wake_size = urgent ? 1 : size / 4;
	rings->reader = reader;
	init_irq_work(&rings->wake, wake_reader);
	error = allocate_rings(rings);
	if (error) {
		pitop_rings_destroy(rings);
		return ERR_PTR(error);
	}
	return rings;
}

void pitop_rings_destroy(struct pitop_rings *rings)
{
	unsigned int cpu;

	irq_work_sync(&rings->wake);
	for_each_possible_cpu(cpu)
		vfree(per_cpu_ptr(rings->of_cpu, cpu)->control);
	free_percpu(rings->of_cpu);
	kfree(rings);
}

void pitop_rings_stop(struct pitop_rings *rings)
{
	WRITE_ONCE(rings->stopped, true);
	/* Writers keep interrupts off, so a CPU that has answered has none from before. */
	kick_all_cpus_sync();
}

int pitop_rings_map(struct pitop_rings *rings, struct vm_area_struct *area)
{
	unsigned long pages = 1 + rings->size / PAGE_SIZE;
	unsigned long cpu = area->vm_pgoff / pages;
	struct perf_event_mmap_page *control;

	if (!(area->vm_flags & VM_SHARED) || vma_pages(area) != pages || area->vm_pgoff % pages)
		return -EINVAL;
	if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return -ENXIO;
	control = per_cpu_ptr(rings->of_cpu, cpu)->control;
	if (!control)
		return -ENXIO;
	/* A child of the reader would keep the session running after the reader has ended. */
	pitop_add_vm_flags(area, VM_DONTCOPY);
	return remap_vmalloc_range(area, control, 0);
}

/* The one place that reads the mapping. Whatever the tail is, the result is within the size. */
static u32 bytes_in_use(const struct pitop_rings *rings, const struct pitop_ring *ring)
{
	/* Pairs with the reader's release: it has done with what lies before the tail. */
	u64 tail = smp_load_acquire(&ring->control->data_tail);

	return min_t(u64, READ_ONCE(ring->head) - tail, rings->size);
}

bool pitop_rings_want_reading(struct pitop_rings *rings)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct pitop_ring *ring = per_cpu_ptr(rings->of_cpu, cpu);

		if (ring->control && bytes_in_use(rings, ring) >= rings->wake_size)
			return true;
	}
	return false;
}

void pitop_rings_add_status(struct pitop_rings *rings, struct pitop_status *status)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct pitop_ring *ring = per_cpu_ptr(rings->of_cpu, cpu);

		status->kept += READ_ONCE(ring->kept);
		status->lost += atomic64_read(&ring->lost);
	}
}

bool pitop_writer_enter(struct pitop_writer *writer, struct pitop_rings *rings)
{
	struct pitop_ring *ring;

	local_irq_save(writer->interrupt_flags);
	ring = this_cpu_ptr(rings->of_cpu);
	if (READ_ONCE(rings->stopped))
		goto refuse;
	/* An NMI that comes between this test and the next line is over before we go on. */
	if (READ_ONCE(ring->taken)) {
		atomic64_inc(&ring->lost);
		goto refuse;
	}
	WRITE_ONCE(ring->taken, true);
	barrier();
	writer->rings = rings;
	writer->ring = ring;
	writer->position = ring->head;
	writer->origin = (struct pitop_origin){ .time = ktime_get_mono_fast_ns(),
						.cpu = smp_processor_id() };
	return true;

refuse:
	local_irq_restore(writer->interrupt_flags);
	return false;
}

void pitop_writer_leave(struct pitop_writer *writer)
{
	barrier();
	WRITE_ONCE(writer->ring->taken, false);
	local_irq_restore(writer->interrupt_flags);
}

bool pitop_writer_reserve(struct pitop_writer *writer, size_t size)
{
	struct pitop_ring *ring = writer->ring;
	u64 untold = atomic64_read(&ring->lost) - ring->lost_told;

	if (untold)
		size += sizeof(struct lost_record);
	if (!ring->control || size > writer->rings->size - bytes_in_use(writer->rings, ring)) {
		atomic64_inc(&ring->lost);
		return false;
	}
	if (untold) {
		struct lost_record record = {
			.header = { .type = PERF_RECORD_LOST, .size = sizeof(record) },
			.lost = untold,
			.origin = writer->origin,
		};

		pitop_writer_put(writer, &record, sizeof(record));
		ring->lost_told += untold;
	}
	return true;
}

bool pitop_writer_would_crowd(const struct pitop_writer *writer, size_t size)
{
	return !writer->ring->control ||
	       bytes_in_use(writer->rings, writer->ring) + size > writer->rings->size / 8 * 7;
}

void *pitop_writer_at(const struct pitop_writer *writer, u64 position, size_t *size)
{
	size_t offset = position & (writer->rings->size - 1);

	*size = min_t(size_t, *size, writer->rings->size - offset);
	return (u8 *)writer->ring->control + PAGE_SIZE + offset;
}

void pitop_writer_put(struct pitop_writer *writer, const void *bytes, size_t size)
{
	while (size) {
		size_t piece = size;
		void *room = pitop_writer_at(writer, writer->position, &piece);

		memcpy(room, bytes, piece);
		writer->position += piece;
		bytes += piece;
		size -= piece;
	}
}

void pitop_writer_patch(const struct pitop_writer *writer, u64 position, const void *word)
{
	size_t size = sizeof(u64);
	void *room = pitop_writer_at(writer, position, &size);

	memcpy(room, word, size);
}

void pitop_writer_commit(struct pitop_writer *writer)
{
	struct pitop_ring *ring = writer->ring;

	WRITE_ONCE(ring->kept, ring->kept + 1);
	WRITE_ONCE(ring->head, writer->position);
	/* Pairs with the reader's acquire: the record is whole before the head shows it. */
	smp_store_release(&ring->control->data_head, ring->head);
	if (ring->head - ring->woken_at >= writer->rings->wake_size) {
		ring->woken_at = ring->head;
		irq_work_queue(&writer->rings->wake);
	}
}
