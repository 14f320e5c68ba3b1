/* Reads another process's thread: its memory, its stack, its system call, and its CPU time. */
#pragma once

#include "base/map64.h"
#include "os/proc.h"
#include "sampling/sources/ptrace/planned.h"
#include "sampling/sources/ptrace/protocol.h"

#define CALL_ARGUMENTS 6
#define LONGEST_FRAME_CHAIN 127

struct call {
	int64_t number; /* of a 64-bit program's call; -1 outside any call */
	uint64_t arguments[CALL_ARGUMENTS];
	int64_t result;
	bool foreign;	    /* it is a 32-bit program's */
	int64_t own_number; /* by which the program makes it */
	bool narrow_time;   /* the fields of its timespec have 32 bits */
};

/* What the kernel shows of a thread that is not running. */
struct blocked_place {
	struct call call; /* a 32-bit program's number is left as it is */
	uint64_t sp, pc;
};

/* Where a stack may end: at the arguments of the main thread, or a thread's control block. */
struct stack_ends {
	uint64_t of_process, thread_pointer;
};

/* Holds the bytes of the last stack. A zeroed one is ready. */
struct capture {
	VECTOR(uint8_t) bytes;
	uint64_t frame_chain[LONGEST_FRAME_CHAIN];
	struct map64 runs_go;
	struct planned_reader planned;
};

/* Returns whether all of it could be read. */
bool capture_exactly(uint32_t tid, uint64_t address, void *to, size_t size);

/* Returns 0, EAGAIN if the thread is running, or the errno. */
int capture_place(struct task_id thread, struct blocked_place *place);

/* `fd` is from proc_open_run_counts(), or -1 to have it opened. False if the thread is gone. */
bool capture_counts(struct task_id thread, int fd, struct run_counts *counts);

/* Completes a sample that has its registers: the stack in use, and the native OS's task id. */
void capture_stack(struct capture *capture, const struct sample_content *content,
		   struct task_id thread, struct stack_ends ends, struct sample_event *sample);

/* An answer that says: no stack. */
struct event capture_empty_answer(const struct sample_content *content,
				  const struct blocked_question *question);

/* Answers without a stop. Returns 0, or the errno that says why the thread cannot be looked at. */
int capture_look(struct capture *capture, const struct order *order, struct event *answer);

void capture_free(struct capture *capture);
