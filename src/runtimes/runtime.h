/*
 * A runtime is whatever runs code that a binary's symbols cannot name: an interpreter or a JIT
 * compiler. Each has a folder here with one descriptor, and a row in registry.c. It gets the native
 * frames of each sample, and puts frames of its own in the place of those that it knows.
 */
#pragma once

#include <sys/types.h>

#include "base/text.h"
#include "capture/captured.h"
#include "profile/recorder.h"
#include "unwind/unwinder.h"

/* Who made an imported file, and when, for telling which files of this machine belong to it. */
struct recording_origin {
	const char *host;  /* NULL if unknown */
	uint64_t from, to; /* in nanoseconds since 1970; 0 if unknown */
	uid_t owner;
};

/* What the collector lends to all runtimes. */
struct runtime_host {
	struct recorder *recorder;
	text_list *messages;		       /* for the user */
	const struct recording_origin *origin; /* NULL where the processes are live */
	bool enabled;			       /* whether runtimes are to name code at present */
	/* Tells the user and the recording that a file has passed these limits. */
	void (*state_limits)(struct runtime_host *host, const char *path, limit_set limits);
	struct capture_plans *plans; /* for plan.h; NULL in an import */
};

/* A process as runtimes see it. The collector owns what it points to, and keeps that current. */
struct runtime_process {
	uint32_t pid;
	struct address_space *space; /* NULL in a row that is no process, such as [idle] */
	char *const *command;	     /* points to NULL while the command line is unknown */
	const uint64_t *ended;	     /* points to TIME_NEVER while it runs */

	/* For plan.h. */
	struct capture_label plan;
	const struct captured *captured;

	/* The registry's own. */
	struct runtime_instance *instances;
	bool was_examined; /* all its mappings have been offered to the runtimes */
};

/* One runtime in one process. It is the first member of the runtime's own state for the process. */
struct runtime_instance {
	const struct runtime *runtime;
	struct runtime_host *host;
	struct runtime_process *process;
	void *shared; /* the runtime's state for all its processes */

	/* The registry's own. */
	struct runtime_instance *next; /* in the same process */
	size_t row, index; /* of its runtime in the registry, and of itself among all instances */
};

/* Only `recognises` and `translate` are required. State starts zeroed. */
struct runtime {
	bool is_for_imports;	  /* it serves imported files, and no live process */
	unsigned int frame_kinds; /* the mask of `enum frame_kind` that `translate` is to see */
	size_t instance_size, shared_size;

	/* Whether a process that maps the binary has this runtime. */
	bool (*recognises)(struct binary *binary);
	/* Called once for each such process, as early as can be, so that it is likely to run still.
	 */
	void (*attach)(struct runtime_instance *self);
	/* Called for each mapping that it recognises, after `attach`. */
	void (*mapped)(struct runtime_instance *self);
	/*
	 * A sample of that time is about to be unwound. Returns what the unwinder needs to read the
	 * code that the runtime generates, or NULL.
	 */
	struct generated_code *(*begin_sample)(struct runtime_instance *self, uint64_t time);
	/*
	 * Appends the recording's frames that stand for a native one, outermost first, or returns
	 * false to leave it to the next runtime or to its binary. A stack comes from its root.
	 */
	bool (*translate)(struct runtime_instance *self, const struct stack_frame *native,
			  id_vector *frames);
	/* Records names that have come late. With `last` there may be no other chance. */
	void (*catch_up)(struct runtime_instance *self, bool last);
	/* Frees what the instance holds. */
	void (*detach)(struct runtime_instance *self);

	/* Adds what it has to say of all its processes, at the end of an import. */
	void (*explain)(const void *shared, text_list *warnings);
	void (*free_shared)(void *shared);
};
