/* The inside of the tracing process, shared by the files of this folder. It has one thread. */
#pragma once

#include "base/map64.h"
#include "os/proc.h"
#include "sampling/sources/ptrace/tracing/mending.h"
#include "sampling/target.h"

/* A mapping that pitop has been told of. */
struct known_mapping {
	uint64_t start, size, file_offset;
	uint64_t device, inode, path_hash;
};

typedef VECTOR(struct known_mapping) known_mappings;

/* The reasons to read a process's mappings again, the weakest first. */
enum doubt {
	DOUBT_NONE,
	DOUBT_FAULTED, /* as it does when it runs new code, but far more often for data */
	DOUBT_CHANGED, /* its size has changed, or it executes in no known mapping */
};

struct traced_process {
	uint32_t pid;
	uint32_t thread_count;
	bool held; /* it is the command, and still runs pitop's code */
	uint64_t stack_start, virtual_size;
	struct capture_plan plan;

	known_mappings mappings; /* by address */
	enum doubt doubt;
	uint64_t read_at, reading_cost; /* of the mappings */
};

/* How things stood when a thread was asked to stop for a sample. */
struct sample_attempt {
	bool under_way;
	struct run_counts counts;
	bool shares_cpu;	/* with the tracing process */
	bool punctual;		/* the tracing process got its CPU when it asked for it */
	uint64_t tracer_woke;	/* when that was */
	uint64_t tracer_queued; /* of its own run_counts */
};

/* Of a thread that is attached only for each of its stops. */
struct visits {
	bool have_begun; /* pitop has been told to drop perf's samples of it */
	bool are_over;
	uint32_t refusals; /* since it was last attached */
};

struct tracee {
	struct task_id id;
	struct traced_process *process; /* NULL if it is traced only to answer a question */
	char name[TASK_NAME_SIZE];
	uint32_t own_tid; /* in its own pid namespace; 0 until a plan needs it */
	uint32_t cpu;
	uint64_t faults;

	int counts_fd;
	struct run_counts counts;    /* as last read */
	uint64_t watched_from;	     /* its CPU time when pitop began to watch it */
	struct run_counts charged;   /* its CPU time up to here is in samples, or never will be */
	uint64_t credit;	     /* time that its samples stand for, beyond their weights */
	uint64_t explained_switches; /* voluntary ones: its stops, and the sleeps already counted */
	uint64_t drawn_until;	     /* its CPU time, as far as a mended call has been sampled */
	uint64_t thread_pointer;     /* as of its last stop */
	uint64_t active_at;	     /* when its counts last changed */
	bool cold;		     /* it is idle, and only some ticks look at it */
	uint64_t asleep_since;	     /* no earlier than the truth; 0 if it was last seen awake */
	struct run_counts asleep_counts;

	bool is_detached;
	struct visits visits;
	bool interrupted; /* it has been asked to stop, and has not yet */
	struct sample_attempt attempt;
	bool questioned;
	struct order question;
	struct blocked_place questioned_at;
	struct mending mending;
};

struct tracing {
	struct tracer_link *link;
	VECTOR(struct tracee *) tracees;
	struct map64 by_tid;
	struct capture capture;
	bool only_visits; /* perf tells pitop of tasks and mappings */
	bool told_of_privilege;
	bool tasks_lost; /* so pitop no longer knows the mappings that it was told of */

	struct sample_content content;
	uint64_t period;    /* 0 while no samples are wanted */
	uint64_t mean_gap;  /* between ticks: the period, or more where they are costly */
	uint64_t random_at; /* the last tick whose moment the scheduler did not choose */
	uint64_t usable_at,
		usable_gap;	 /* the last tick that gave samples, and the time before it */
	uint64_t queued_at_tick; /* of the process's own run_counts */
	uint64_t next_tick, tick_count, tick_cost;
	unsigned short random[3];
	int own_counts_fd;
	uint64_t woke; /* when the process last came out of its sleep */

	uint64_t next_deadline; /* no call that is being mended times out before this */
	bool leaving;		/* pitop has gone, so each thread is let go as soon as it can be */
};

/* A stop of a tracee, while it is being handled. */
struct stop {
	struct tracee *tracee;
	struct processor_state state;
	struct call call;
};

/* attach.c */
struct attach_result attach_to_target(struct tracing *tracing, const struct target *target);

/* tracees.c: who is traced. Forks, execs, names and exits are passed on to pitop. */
struct traced_process *tracees_new_process(uint32_t pid);
struct tracee *tracees_add(struct tracing *tracing, struct task_id id,
			   struct traced_process *process);
/* As the kernel sees it, which knows of a new thread first. */
bool tracees_include(uint32_t tid);
/* Any thread of a followed process: its main one may have ended before it was attached to. */
struct tracee *tracees_any_of(const struct tracing *tracing, uint32_t pid);
struct tracee *tracees_find(const struct tracing *tracing, uint32_t tid);
/* A thread that the kernel has attached at its birth. `parent` may be NULL. */
struct tracee *tracees_adopt(struct tracing *tracing, uint32_t tid, const struct tracee *parent);
/* Attaches to one thread, for a question. Returns NULL if that is refused. */
struct tracee *tracees_visit(struct tracing *tracing, struct task_id id);
void tracees_set_plan(struct tracing *tracing, uint32_t pid, const struct capture_plan *plan);
void tracees_exec(struct tracing *tracing, struct tracee *leader, uint32_t former_tid);
/* Tells the user, once, if the process has just run a program without its privileges. */
void tracees_tell_of_privilege(struct tracing *tracing, struct channel *channel, uint32_t pid);
/* It has ended, or was let go. */
void tracees_remove(struct tracing *tracing, struct tracee *tracee);
/* These bring what is known of it up to date. They return false if it is gone. */
bool tracee_read_counts(struct tracee *tracee);
bool tracee_read_stat(struct tracing *tracing, struct tracee *tracee, struct proc_stat *stat);
void tracee_interrupt(struct tracee *tracee);
void tracee_tell(struct tracing *tracing, const struct tracee *tracee, struct event event);

/* mappings.c: tells pitop of the code that a process has mapped, as far as that is affordable. */
void mappings_read(struct tracing *tracing, const struct tracee *tracee);
void mappings_refresh(struct tracing *tracing, const struct tracee *tracee);
/* Returns whether pitop now knows the code that the sample is in, as well as it can be known. */
bool mappings_cover(struct tracing *tracing, const struct tracee *tracee,
		    const struct sample_event *sample);
/* After a loss, has every mapping told again, once pitop has caught up. */
void mappings_make_good(struct tracing *tracing);

/* ticks.c: finds the threads that are running, and stops them. */
void ticks_set_period(struct tracing *tracing, const struct order *order);
void ticks_run(struct tracing *tracing);
/* A random time from one tick to the next. */
uint64_t ticks_draw_gap(struct tracing *tracing);
/* How long the tracing process has waited for a CPU in all. */
uint64_t ticks_own_queued_time(const struct tracing *tracing);

/* samples.c: which stops give a sample, and what it weighs. */
void samples_take(struct tracing *tracing, const struct stop *stop);
/* For a thread that is inside a call that is being mended. It need not be stopped. */
void samples_take_in_call(struct tracing *tracing, struct tracee *tracee);
/* Whether the thread has gone without a sample for so long that a second-best one will do. */
bool samples_are_overdue(const struct tracing *tracing, const struct tracee *tracee);

/* questions.c: the stacks of blocked threads. */
void questions_ask(struct tracing *tracing, const struct order *order);
/* With no stop, the answer is that there is no stack. */
void questions_answer(struct tracing *tracing, struct tracee *tracee, const struct stop *stop);

/* visits.c: single threads, whose stacks perf cannot copy. */
void visits_obey(struct tracing *tracing, const struct order *order);
/* At its first stop. */
void visits_begin(struct tracing *tracing, struct tracee *tracee);
void visits_end_at_exec(struct tracing *tracing, uint32_t former_tid, uint32_t pid);
/* Gives back to perf the threads that have ended, run another program or refuse to be traced. */
void visits_sweep(struct tracing *tracing);

/* stops.c: handles one stop or exit. Returns false if there is none. */
bool stops_handle_next(struct tracing *tracing);
/* Fills in the registers, the stack, the task id, and what the plan asks for. */
void stops_capture(struct tracing *tracing, const struct stop *stop,
		   const struct sample_content *content, const struct capture_plan *plan,
		   struct sample_event *sample);
/* Wakes the threads whose mended calls have timed out. */
void stops_enforce_deadlines(struct tracing *tracing);
