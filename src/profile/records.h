/*
 * The records that a profile is made of, and the batch that carries them. A live session, a
 * stream and a file all deliver batches. docs/file-format.md describes how they are stored, so
 * the numbers of the enumerations here must never change.
 *
 * Records that define something get the next id of their kind. Times are nanoseconds since the
 * start of the run, and texts are string ids.
 */
#pragma once

#include "base/series.h"
#include "base/text.h"
#include "base/wait_kinds.h"
#include "profile/facts.h"
#include "profile/language.h"

/* Id 0 of these kinds is built in, and is never in a batch. */
#define EMPTY_STRING 0
#define NO_BINARY 0
#define TRUNCATED_FUNCTION 0
/* The root of a stack that could not be followed further. Elsewhere: what coarsening left out. */
#define TRUNCATED_FRAME 0
#define EMPTY_STACK 0
#define NOT_INLINED 0
#define NO_OBJECT 0
#define NO_WAKER 0

/* The most inlined calls that one frame can be inside. */
#define DEEPEST_INLINING 127

/* The most frames in a stack, and the most functions once its inlined calls are spelled out. */
#define DEEPEST_STACK 20000

/* In bytes. The recorder cuts longer texts, which bounds the size of a chunk. */
#define LONGEST_STRING 16384

/* The back end of an imported file, and the sampler of its measures. */
#define IMPORTED "perf.data"

/* The name of the function, and of its binary, that stands for time that no sample saw. */
#define UNSAMPLED "[unsampled]"
/* The one thread of another tool's file that names none. */
#define ALL_THREADS "[all threads]"
/* The name of the thread that has such time where only its process is known. */
#define UNKNOWN_THREAD "[unknown thread]"
/* The fact "target" of a run on every process. */
#define WHOLE_SYSTEM "whole system"

struct fact_record {
	uint32_t key, value;
};

enum binary_kind {
	BINARY_USER,
	BINARY_KERNEL,
	BINARY_ANONYMOUS,
	BINARY_KIND_COUNT
};

/* For a language other than native code, it is a source file or a package. */
struct binary_record {
	uint32_t name, folder, build_id;
	uint32_t kind;
	uint32_t language;
};

enum function_naming {
	FUNCTION_BY_SYMBOL,
	FUNCTION_BY_RANGE, /* binary+0xSTART */
	FUNCTION_NOT_FOUND,
	FUNCTION_INLINED,   /* all inlined copies of a function in one binary; it has no start */
	FUNCTION_UNSAMPLED, /* no code: it stands for time that no sample saw */
	FUNCTION_NAMING_COUNT,
};

struct function_record {
	uint64_t start; /* its address; in a language, its first line or 0 */
	uint32_t binary, name;
	uint32_t naming;
	uint32_t file; /* where a function that is private to its source file is defined */
};

/* The address is the one that the binary was linked at. A caller's is inside its call. */
struct frame_record {
	uint64_t address;
	uint32_t binary;
};

/*
 * Names a frame: the function whose machine code it is in, and the line that the code came from,
 * which may be an inlined function's. Line 0 is unknown. A later record for the same frame
 * supersedes it, together with its inlining.
 */
struct name_record {
	uint32_t frame, function, file, line;
};

/* An inlined call of a function, at a file and line of its caller. */
struct inline_record {
	uint32_t parent; /* the inlined call that it is inside, or NOT_INLINED */
	uint32_t function, file, line;
};

/* Says that a frame is inside an inlined call. It takes effect after its batch's names. */
struct inlining_record {
	uint32_t frame, innermost;
};

struct stack_record {
	uint32_t parent, frame;
	uint32_t is_dispatch; /* the frame is an interpreter's, at work for a language's function */
	uint32_t allocates;   /* it ends an allocation's stack, which tables cut at the allocator */
};

/*
 * One program that a process ran: exec starts another. Processes and threads carry their id, so
 * that a later record can rename them.
 */
struct process_record {
	uint32_t id, pid, name, command;
	/* The times of its fork and its exit, plus 1. 0 stands for one that the run did not see. */
	uint64_t start, end;
	uint32_t parent_pid; /* 0 if it is not known */
};

struct thread_record {
	uint32_t id, process, tid, name;
	uint32_t cgroup; /* its path, if that is known. A move to another starts a new record */
};

enum task_state {
	TASK_OUTSIDE, /* not in the native OS's address range, or that sampler is off */
	TASK_UNKNOWN, /* in the range, with a back end that cannot read the task */
	TASK_KNOWN,
	TASK_STATE_COUNT,
};

struct context_record {
	uint32_t thread, cpu;
	uint32_t task_state, task;
	uint32_t object, call; /* of a wait: what it is for, and the name of its system call */
};

/* A thing that threads wait for. */
struct object_record {
	uint32_t kind, name;
};

/* Who or what ends waits. */
struct waker_record {
	uint32_t kind;
	uint32_t thread;   /* only of WAKER_THREAD */
	uint32_t name;	   /* of an outsider's thread, or of the interrupt */
	uint32_t pid, tid; /* of an outsider */
};

/* The measures that the heap's blocks give. */
enum heap_measure {
	HEAP_NONE,
	HEAP_ALLOCATED,
	HEAP_ALLOCATIONS,
	HEAP_LIVE,
	HEAP_MEASURE_COUNT,
};

#define MOST_DECIMALS 9

/* What the weights of a kind of sample mean. */
struct measure_record {
	uint32_t name, event, sampler, note;
	uint32_t is_time; /* weights are nanoseconds, not counts of the event */
	uint32_t is_span; /* a sample covers as much time as it weighs, up to its own */
	uint32_t heap;	  /* an enum heap_measure */
	/* These are for other tools' files. */
	uint32_t is_bytes;
	uint32_t lacks_times;  /* it has sums in place of samples */
	uint32_t lacks_counts; /* a sample is a record of the file, and says nothing of chance */
	uint32_t is_elapsed;   /* its time is not known to be the CPU's */
	uint32_t decimals;     /* a weight is the file's count times ten to this power */
};

struct measuring_record {
	uint64_t time;
	uint32_t measure, on;
};

struct sample_record {
	uint64_t time, weight;
	uint32_t measure, context, stack;
};

/* Samples that have no times. Their measure `lacks_times`. */
struct sum_record {
	uint64_t weight, count;
	uint32_t measure, context, stack;
};

/* A span that has not ended yet. The sample of its context that starts with it is its end. */
struct opening_record {
	uint64_t time;
	uint32_t measure, context, stack;
};

/*
 * Says more of the span in its batch that has the same time, measure and context. Both come in the
 * same order. A span without one is a single wait, whose waker is not known. The waker acted at
 * that time, where the span ends.
 *
 * Short waits can come as sums. The span then weighs as much as many waits, and has the stack, the
 * object and the waker of one that was drawn from them. Weights and counts are drawn apart, so
 * either can be 0; each adds up exactly for a thread.
 */
struct wait_record {
	uint64_t time;
	uint64_t spread; /* 0 for a single wait; a sum's waits lie within so long before `time` */
	uint64_t length; /* of a sum: that of the wait that was drawn */
	uint32_t measure, context;
	uint32_t count;		     /* of a sum: its waits */
	uint32_t waker, waker_stack; /* either can be unknown: NO_WAKER, EMPTY_STACK */
};

/* A sampled allocation, which stands for so many bytes in so many allocations. Ids rise from 1. */
struct block_record {
	uint64_t time, id, bytes, count;
	uint64_t size; /* its own */
	uint32_t context, stack;
};

/* That many of a block's bytes were freed. The block may be of an earlier file. */
struct free_record {
	uint64_t time, block, bytes;
};

/* In the `length` up to `time`, frees may have been missed. */
struct heap_gap_record {
	uint64_t time, length;
	uint32_t reason;
};

struct loss_record {
	uint64_t time, lost, throttled;
	uint32_t measure;
};

enum sampler_state {
	STATE_OFF,
	STATE_ON,
	STATE_UNAVAILABLE,
	STATE_COUNT
};

/* The detail is why the sampler is unavailable, or what it reads while it is on. */
struct state_record {
	uint64_t time;
	uint32_t sampler, state, detail;
};

struct series_record {
	uint32_t sampler, name, unit, kind;
};

struct label_record {
	uint32_t series, key, value;
};

struct point_record {
	uint64_t time, span;
	int64_t value;
	uint32_t series;
};

struct mark_record {
	uint64_t time;
};

typedef VECTOR(struct mark_record) mark_vector;

/* When the run started, in nanoseconds since 1970. */
struct origin_record {
	uint64_t time_of_day;
};

struct batch {
	uint64_t end_time; /* the run is known up to here */
	bool last;
	bool forgets_stacks; /* no later batch refers to a stack that has been defined so far */
	text_list strings;
	VECTOR(struct fact_record) facts;
	VECTOR(struct binary_record) binaries;
	VECTOR(struct function_record) functions;
	VECTOR(struct frame_record) frames;
	VECTOR(struct name_record) names;
	VECTOR(struct stack_record) stacks;
	VECTOR(struct process_record) processes;
	VECTOR(struct thread_record) threads;
	VECTOR(struct context_record) contexts;
	VECTOR(struct measure_record) measures;
	VECTOR(struct measuring_record) measurings;
	VECTOR(struct sample_record) samples;
	VECTOR(struct loss_record) losses;
	VECTOR(struct state_record) states;
	VECTOR(struct series_record) series;
	VECTOR(struct label_record) labels;
	VECTOR(struct point_record) points;
	mark_vector marks;
	VECTOR(struct origin_record) origins;
	VECTOR(struct inline_record) inlines;
	VECTOR(struct inlining_record) inlinings;
	VECTOR(struct opening_record) openings;
	VECTOR(struct object_record) objects;
	VECTOR(struct waker_record) wakers;
	VECTOR(struct wait_record) waits;
	VECTOR(struct block_record) blocks;
	VECTOR(struct free_record) frees;
	VECTOR(struct heap_gap_record) heap_gaps;
	VECTOR(struct sum_record) sums;
};

/* Frees what the batch holds, and leaves it empty. */
void batch_free(struct batch *batch);

/* How many strings and records it holds. */
size_t batch_size(const struct batch *batch);

typedef VECTOR(struct batch) batch_vector;

#define AUTO_BATCH CLEANUP(batch_free)
