/* The kernel's tracepoints, which are named as perf names them: "sched:sched_switch". */
#pragma once

#include "base/error.h"
#include "base/text.h"

/*
 * Opens the top folder of tracefs; the caller closes it. Where tracefs is not mounted, this is a
 * mount that is attached nowhere and ends with the descriptor. The error says why tracepoints are
 * unavailable. `root` is put before /sys; it is "" but in tests.
 */
struct error *tracefs_open(const char *root, int *fd);

/* The tracepoint's number, for perf_event_attr.config. The system code ENOENT: there is none. */
struct error *tracefs_read_id(int fd, const char *name, uint64_t *id);

struct tracefs_field {
	uint16_t offset, size;
};

/* Where the tracepoint's records have a number of 32 or 64 bits. */
struct error *tracefs_find_number(int fd, const char *name, const char *field,
				  struct tracefs_field *found);

/* Adds the name of every tracepoint. */
struct error *tracefs_list(int fd, text_list *names);
