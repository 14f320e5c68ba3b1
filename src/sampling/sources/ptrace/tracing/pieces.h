/* The rests of reads, writes, sends and receives. Each moves one piece, in the form of its call. */
#pragma once

#include "sampling/sources/ptrace/tracing/messages.h"
#include "sampling/sources/ptrace/tracing/rest.h"

#define MOST_IN_ONE_CALL 0x7ffff000 /* MAX_RW_COUNT */

/*
 * These change `rest`, which starts as the program's call, into what comes after `done` bytes. They
 * return false if nothing does.
 */
bool pieces_rest_of_one(struct task_id thread, struct piece piece, uint64_t done,
			struct rest *rest);
bool pieces_rest_of_list(struct task_id thread, struct message message, uint64_t done,
			 struct rest *rest);
bool pieces_rest_of_message(struct task_id thread, uint64_t header, uint64_t done,
			    struct rest *rest);
