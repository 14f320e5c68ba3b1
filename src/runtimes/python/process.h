/* The Python runtime's state, for each process and for all. */
#pragma once

#include "os/process_memory.h"
#include "runtimes/python/codes.h"
#include "runtimes/python/merge.h"
#include "runtimes/runtime.h"

/* What is known of one file, for all the processes that run it. */
struct python_interpreter {
	uint64_t file; /* a digest of its identity */
	size_t users;
	struct python_roles roles;
	struct map64 builtin_frames; /* by address */
	uint32_t epoch;		     /* of those */
};

struct python_shared {
	VECTOR(struct python_interpreter *) interpreters;
	struct python_codes codes;
	struct cached_id collector, gil; /* their frames */

	/* Of the present sample. */
	struct python_stack stack;
	id_vector frames; /* of its calls */
	bool is_merged;
	uint32_t frames_done;
};

/* When to look at a thread's name next. The gaps grow, since few names ever change. */
struct python_name_check {
	uint64_t time, gap;
};

struct python_process {
	struct runtime_instance instance;
	struct python_interpreter *interpreter; /* NULL if it cannot be read */
	char *problem;				/* then this says why */
	const struct binary *binary;		/* only to compare */
	uint64_t code_start;			/* where that is mapped */
	struct python_plan plan;
	uint64_t planned; /* when it was first given one; 0 if it has inherited that */
	uint64_t slot_searches;

	uint64_t active_threads; /* for python_thread_name() */
	struct map64 check_of_tid;
	VECTOR(struct python_name_check) checks;
};

/* A process's memory, opened only if something has to be read. */
struct python_memory {
	struct capture_memory base;
	uint32_t tid, pid; /* the pid is tried if the thread has ended */
	bool is_open;
	struct process_memory memory;
};

struct python_memory python_memory_of(uint32_t pid, uint32_t tid);
void python_memory_close(struct python_memory *memory);

#define AUTO_PYTHON_MEMORY CLEANUP(python_memory_close)

/* Finds the interpreter among the process's mappings, unless it has, and gives it a plan. */
void python_process_find(struct python_process *process);

/* Learns what a sample tells of its thread: its name, and how to find it sooner. */
void python_process_study_thread(struct python_process *process, struct python_reader *reader,
				 const struct python_header *thread);

void python_process_free(struct python_process *process);
void python_shared_free(struct python_shared *shared);
