/*
 * Debug files from the debuginfod servers that DEBUGINFOD_URLS names. The library is loaded only
 * when one is wanted: with curl and TLS behind it, it takes longer to load than all of pitop.
 */
#pragma once

#include "base/error.h"

/* One thread uses it. */
struct download_client;

/* Told the bytes so far, about once a second or more often. Returns false to give up. */
typedef bool download_progress(void *context, uint64_t bytes);

/* Whether the user has named a server. Without one, pitop never uses the network. */
bool download_is_wanted(void);

struct error *download_open(struct download_client **client, download_progress *progress,
			    void *context);

/* Waits for the file, and gives its descriptor: -1 where no server has it, and on an error. */
struct error *download_debug_file(struct download_client *client, const char *build_id, int *fd);

void download_close(struct download_client *client);
