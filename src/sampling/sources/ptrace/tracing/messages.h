/* The lists of pieces and the message headers in a traced program's memory, 32-bit or 64-bit. */
#pragma once

#include "sampling/sources/ptrace/capture.h"

struct piece {
	uint64_t address, size;
};

/* What matters of a msghdr. */
struct message {
	uint64_t pieces, piece_count;
	uint64_t control, control_size;
	uint32_t flags;
};

/* What is left of the first piece that `done` bytes have not used up. False if there is none. */
bool messages_next_piece(struct task_id thread, const struct call *call, struct message message,
			 uint64_t done, struct piece *piece);

bool messages_read(struct task_id thread, const struct call *call, uint64_t address,
		   struct message *message);

/* For sendmmsg and recvmmsg: where an entry of the call's array is. */
uint64_t messages_entry(const struct call *call, uint64_t index);

/* Adds to an entry's msg_len, while the thread is stopped. */
void messages_add_length(struct task_id thread, const struct call *call, uint64_t index,
			 uint32_t bytes);

/* The msg_len of the mmsghdr at this address, or 0. */
uint32_t messages_read_length(struct task_id thread, const struct call *call, uint64_t address);

/* The most bytes that either of the following writes. */
#define MESSAGES_MOST_WRITTEN 80

/* These write a list of just this piece, or an mmsghdr with such a list behind it. */
bool messages_write_list(struct task_id thread, const struct call *call, uint64_t address,
			 struct piece piece);
bool messages_write_header(struct task_id thread, const struct call *call, uint64_t address,
			   struct piece piece);
