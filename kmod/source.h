/* SPDX-License-Identifier: GPL-2.0 */
/* What a session runs once it has been started. The device owns it, and destroys it on close. */
#ifndef PITOP_SOURCE_H
#define PITOP_SOURCE_H

#include <linux/atomic.h>
#include <linux/pid_namespace.h>
#include <linux/string.h>
#include <linux/wait.h>

#include "pitop_abi.h"

/* These outlive the source. */
struct pitop_reader {
	struct pid_namespace *namespace;
	wait_queue_head_t waiters;
};

struct pitop_source {
	/* When it returns, no handler of the source is running or will run. */
	void (*destroy)(struct pitop_source *self);

	/* A source has one of these three. */
	struct pitop_rings *rings;
	struct pitop_tables *tables;
	void (*read_counter)(struct pitop_source *self, struct pitop_reading *reading);

	/* Only samples have it. */
	void (*set_cgroups)(struct pitop_source *self, const struct pitop_cgroups *cgroups);
	struct pitop_plans *plans; /* if they were asked for */

	atomic64_t unwatched; /* as in struct pitop_status */
};

/* Each checks its request, which is a copy in the kernel, and returns a source or an ERR_PTR(). */
struct pitop_source *pitop_samples_start(struct pitop_reader *reader,
					 const struct pitop_samples *request);
struct pitop_source *pitop_input_start(struct pitop_reader *reader,
				       const struct pitop_input *request);
struct pitop_source *pitop_counter_start(struct pitop_reader *reader,
					 const struct pitop_counter *request);
struct pitop_source *pitop_calls_start(struct pitop_reader *reader,
				       const struct pitop_calls *request);
struct pitop_source *pitop_interrupts_start(const struct pitop_interrupts *request);

#define pitop_is_zero(field) (!memchr_inv(&(field), 0, sizeof(field)))

#endif
