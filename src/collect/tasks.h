/*
 * The target's processes and threads as events have left them: names, and what is mapped where.
 * Those that were there before pitop are read from /proc.
 */
#pragma once

#include "base/text.h"
#include "collect/recorded_system.h"
#include "collect/tasks/shortfall.h"
#include "os/proc.h"
#include "profile/recorder.h"
#include "sampling/event.h"
#include "symbols/address_space.h"
#include "symbols/binary_store.h"

/* No event tells of a move to another cgroup, so /proc is asked now and then: see cgroup.h. */
struct process_cgroup {
	char *path;	  /* or NULL */
	bool is_target;	  /* the target is a cgroup, and this one is within it */
	uint32_t moves;	  /* how often the path has changed */
	uint32_t uses;	  /* since it was read, or a sample's token vouched for it */
	uint32_t token;	  /* of the last sample that had one */
	uint64_t read_at; /* 0 if the path is only inherited */
};

/* One program that a process runs: exec makes a new one. */
struct process {
	uint32_t pid;
	uint32_t serial;	 /* tells it from others that have had the pid */
	struct cached_id record; /* void until it has been sampled */
	char name[TASK_NAME_SIZE];
	char *command;
	unsigned int command_tries; /* left */
	struct address_space space;
	struct runtime_process for_runtimes;
	struct file_root *root;
	uint32_t live_threads;
	struct thread *any_thread; /* see tasks_any_thread() */
	uint64_t known_since;	   /* it was forked no later than this */
	uint64_t ended;		   /* TIME_NEVER while it runs */
	bool in_exec;		   /* its registers may still be those of the program before */
	bool needs_reread;	   /* events were lost */
	uint32_t parent_pid;	   /* or 0 */
	uint64_t forked, exited;   /* when; 0 if no event has told */
	unsigned int title_reads;  /* left: a forked worker often rewrites its arguments */
	struct process_cgroup cgroup;
};

/* What each sample reads comes first, so that it is fetched at once. */
struct thread {
	struct cached_id record;
	uint32_t cgroup_moves; /* its process's, when its record was written */
	uint32_t tid;
	struct process *process;
	uint64_t ended;
	char name[TASK_NAME_SIZE];
	char given_name[TASK_NAME_SIZE]; /* by its language, or "". It is not inherited */
};

/* The two together, so that the process can be used while the thread is still being fetched. */
struct task {
	struct process *process;
	struct thread *thread;
};

struct tasks {
	struct recorder *recorder;
	struct target *target;		  /* its list of processes is kept up to date */
	struct recorded_system *recorded; /* for a file's events: /proc is then never read */
	const uint64_t *start;		  /* of the recording */
	bool record_arguments;
	bool ends_at_setuid;  /* the events are perf's, on the target's own tasks */
	bool mappings_repeat; /* two sources tell of them */
	const char *launched; /* the command line of the target, if pitop started it */
	/* Shows the sink the events up to this moment that are yet to be applied. May be NULL. */
	void (*look_ahead)(struct tasks *tasks, struct event_sink *sink);
	/* Told of each binary that a process maps. */
	void (*mapped)(struct tasks *tasks, struct process *process,
		       const struct code_mapping *mapping, struct binary *binary);
	/* Told of each process that has ended, just before it is freed. */
	void (*forgetting)(struct tasks *tasks, struct process *process);

	uint64_t now; /* of the last event */
	struct binary_store binaries;
	VECTOR(struct process *) processes;
	VECTOR(struct thread *) threads;
	struct map64 by_pid, by_tid; /* the second by task_table_thread_key() */
	uint32_t next_serial;
	id_vector unread; /* processes that were there before, and have not been read yet */
	bool exits_unsure;
	text_list warnings; /* for the owner to take and show */
	struct shortfall unfollowed, unreadable, oversized;
	limit_set passed_limits;
	uint64_t next_sweep, next_binary_sweep;
	size_t threads_left; /* by the last sweep */
};

/* Whether a process's or a thread's record is in the present recording. */
static inline bool tasks_has_record(const struct tasks *tasks, struct cached_id record)
{
	return recorder_cached(tasks->recorder, record) != NO_ID;
}

/* Takes in a mapping, fork, exec, rename or exit, or the loss of some. */
void tasks_apply(struct tasks *tasks, const struct event *event);

/* The task that an event is about. It lives at least until tasks_tend() is called. */
struct task tasks_task(struct tasks *tasks, uint32_t pid, uint32_t tid);

static inline struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
	return tasks_task(tasks, pid, tid).thread;
}

/* The same if it is known, and otherwise NULL. */
struct thread *tasks_find_thread(const struct tasks *tasks, struct task_id id);

/*
 * The row, with tid 0, for what some thread of the process has done. If the process is not known
 * either, it is the row of tasks without a number.
 */
struct thread *tasks_any_thread(struct tasks *tasks, uint32_t pid);

/* Shows a known thread under the name that its language gave it, in place of the kernel's. */
void tasks_give_name(struct tasks *tasks, struct task_id id, const char *name);

/* False only where the target is a cgroup, and the process is outside it. */
bool tasks_is_in_target(struct tasks *tasks, struct process *process);

/* Puts the thread in the recording, and returns its id there; NO_ID outside the target. */
uint32_t tasks_record_thread(struct tasks *tasks, struct thread *thread);

/* The same, but it returns the id of the thread on that CPU. */
uint32_t tasks_context(struct tasks *tasks, struct thread *thread, uint32_t cpu);

/* Reads unread processes for about that long. Returns whether there are more. */
bool tasks_read_unread(struct tasks *tasks, uint64_t budget);

/*
 * Reads some of the unread processes, and forgets those that ended a while ago. Every event before
 * `now` must have been applied. Returns whether there is more to read.
 */
bool tasks_tend(struct tasks *tasks, uint64_t now);

/* Puts in the recording which binaries have samples but could not be read, or not in full. */
void tasks_state_unreadable(struct tasks *tasks);

/* Tells the user and the recording that a file has passed these limits. */
void tasks_state_limits(struct tasks *tasks, const char *path, limit_set limits);

void tasks_free(struct tasks *tasks);
