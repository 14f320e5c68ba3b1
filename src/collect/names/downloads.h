/* Fetches debug files from debuginfod on a thread of its own, one after another. */
#pragma once

#include "collect/names/job_thread.h"
#include "symbols/binary.h"
#include "symbols/debug/download.h"

/* A zeroed one is ready. */
struct downloads {
	struct job_thread thread;
	atomic_bool abandoned;
	atomic_ullong last_progress; /* when bytes or an answer last came */
	char *problem;		     /* the first, for the user; the caller may take it */
	bool has_failed;

	/* The thread's own. */
	struct download_client *client;
	uint64_t bytes;
};

/* Does nothing unless DEBUGINFOD_URLS is set. The binary is kept in use until the answer. */
void downloads_ask(struct downloads *downloads, struct binary *binary);

/* The next binary that has got its debug file by the deadline, or NULL. */
struct binary *downloads_take(struct downloads *downloads, uint64_t deadline);

static inline bool downloads_are_pending(const struct downloads *downloads)
{
	return !downloads->abandoned && !job_thread_is_empty(&downloads->thread);
}

/* Gives up on all that are still to come, and asks for no more. */
void downloads_abandon(struct downloads *downloads);

/* Frees one that is from memory_new(). It does not wait for a server. */
void downloads_delete(struct downloads *downloads);
