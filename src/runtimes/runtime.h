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
#include "runtimes/hint_list.h"
#include "runtimes/regions.h"
#include "unwind/unwinder.h"

/* The binary of generated code that has a name. */
#define JIT_BINARY "[jit]"

struct sample_event;

/* Who made an imported file, and when, for telling which files of this machine belong to it. */
struct recording_origin {
	const char *host;  /* NULL if unknown */
	uint64_t from, to; /* in nanoseconds since 1970; 0 if unknown */
	uid_t owner;
};

/* What the names of a language's functions take in the recording of that epoch. */
struct name_bytes {
	uint32_t epoch;
	size_t count;
};

/* What the collector lends to all runtimes. */
struct runtime_host {
	struct recorder *recorder;
	text_list *messages;		       /* for the user */
	const struct recording_origin *origin; /* NULL where the processes are live */
	bool enabled;			       /* whether perf maps are to name code at present */
	bool reads_languages;		       /* the same for the runtimes of languages */
	/* Tells the user and the recording that a file has passed these limits. */
	void (*state_limits)(struct runtime_host *host, const char *path, limit_set limits);
	struct capture_plans *plans; /* for plan.h; NULL in an import */
	/* See runtime_native_frame() and runtime_name_thread(). */
	uint32_t (*native_frame)(struct runtime_host *host, const struct stack_frame *native);
	void (*name_thread)(struct runtime_host *host, uint32_t pid, uint32_t tid,
			    const char *name);

	/* What runtimes share. */
	struct cached_id unnamed_frames[LANGUAGE_COUNT];
	struct name_bytes names;
	struct hint_list hints;
	struct code_regions regions;
	uint64_t hurry_until;
};

/* A sample of any measure, a wait's too, while its frames are translated. */
struct runtime_sample {
	uint32_t tid; /* as pitop's pid namespace numbers it */
	uint64_t time;
	const struct sample_event *event; /* its registers, stack copy and payload */
	struct unwound_stack *native;	  /* `translate` is given pointers into its frames */
};

/* A process as runtimes see it. The collector owns what it points to, and keeps that current. */
struct runtime_process {
	uint32_t pid;
	struct address_space *space; /* NULL in a row that is no process, such as [idle] */
	char *const *command;	     /* points to NULL while the command line is unknown */
	const uint64_t *ended;	     /* points to TIME_NEVER while it runs */

	bool has_perf_map; /* for hints.h */

	/* For plan.h. */
	struct capture_label plan;
	const struct captured *captured;

	/* The registry's own. */
	struct runtime_instance *instances;
	unsigned int examined_for; /* the kinds of runtime that have seen all its mappings */
};

/* One runtime in one process. It is the first member of the runtime's own state for the process. */
struct runtime_instance {
	const struct runtime *runtime;
	struct runtime_host *host;
	struct runtime_process *process;
	void *shared;			     /* the runtime's state for all its processes */
	const struct runtime_sample *sample; /* from `begin_sample` to the last `translate` */
	struct cached_id hint;		     /* for hints.h */
	struct name_bytes names;	     /* for language_frames.h */

	/* The registry's own. */
	struct runtime_instance *next; /* in the same process */
	size_t row, index; /* of its runtime in the registry, and of itself among all instances */
};

/* Asks for the samples within milliseconds until that time. It costs many more wakings. */
static inline void runtime_hurry(const struct runtime_instance *self, uint64_t until)
{
	self->host->hurry_until = MAX(self->host->hurry_until, until);
}

/*
 * Only `recognises` is required, and `translate` if there are `frame_kinds`. State starts zeroed.
 */
struct runtime {
	enum language language;	  /* of the frames that it makes with language_frames.h */
	bool is_for_imports;	  /* it serves imported files, and no live process */
	unsigned int frame_kinds; /* the mask of `enum frame_kind` that `translate` is to see */
	size_t instance_size, shared_size;

	/* Whether a process that maps the binary has this runtime. */
	bool (*recognises)(struct binary *binary);
	/*
	 * Called once for each such process, as early as can be, so that it is likely to run still.
	 */
	void (*attach)(struct runtime_instance *self);
	/* Called for each mapping that it recognises, after `attach`. */
	void (*mapped)(struct runtime_instance *self, struct binary *binary);
	/*
	 * A sample of that time is about to be unwound. Returns what the unwinder needs to read the
	 * code that the runtime generates, or NULL.
	 */
	struct generated_code *(*begin_sample)(struct runtime_instance *self, uint64_t time);
	/*
	 * The sample has been unwound, and `translate` comes next. `frames` holds TRUNCATED_FRAME
	 * if the native stack is not whole, and is otherwise empty. The runtime may append frames
	 * that lie beyond the outermost native one, take TRUNCATED_FRAME away if it knows that it
	 * has the true root, or add it if its own frames are cut. It may also change the native
	 * stack.
	 */
	void (*begin_stack)(struct runtime_instance *self, id_vector *frames);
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

static inline bool runtime_is_enabled(const struct runtime *runtime,
				      const struct runtime_host *host)
{
	return runtime->language == LANGUAGE_NATIVE ? host->enabled : host->reads_languages;
}

/*
 * Gives a thread of the process the name that its language gave it. The same name again is cheap.
 */
static inline void runtime_name_thread(const struct runtime_instance *self, uint32_t tid,
				       const char *name)
{
	self->host->name_thread(self->host, self->process->pid, tid, name);
}
