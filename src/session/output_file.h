/*
 * Where a recording or an export goes. Opening changes nothing that exists, so a command that
 * then fails to start loses nothing. An open file is locked with flock(), so a second writer is
 * refused, by whichever name or link it comes.
 */
#pragma once

#include <termios.h>

#include "base/error.h"
#include "config/settings.h"
#include "import/file_input.h"

struct output_file {
	int fd;
	char *name; /* for messages */
	bool is_standard_output;
	bool is_stream; /* no file: someone may be reading as it is written */
	bool created, begun, is_locked;
	bool is_port; /* a serial port, whose settings are put back */
	struct termios port_settings;
};

#define NO_OUTPUT_FILE ((struct output_file){ .fd = -1 })

/* A path that the user gave; "-" is standard output. A new file is for its owner only. */
struct error *output_file_open(struct output_file *file, const char *path);

/* The same for what is made from `source`. A file that holds a recording is refused. */
struct error *output_file_open_export(struct output_file *file, const char *path,
				      const struct file_input *source);

/* The next numbered file of the settings. */
struct error *output_file_open_numbered(struct output_file *file,
					const struct general_settings *general);

/* As output_type says: that file, or the debug port. A FIFO must have a reader, unless `wait`. */
struct error *output_file_open_default(struct output_file *file,
				       const struct general_settings *general, bool wait);

/* For a file that the caller has opened itself. It fails if another process is writing there. */
struct error *output_file_lock(struct output_file *file);

bool output_file_is_stream(const struct output_file *file);

/* Empties the file. Call it once there is something to write. */
struct error *output_file_begin(struct output_file *file);

/* Removes a file that was created and never begun. */
void output_file_close(struct output_file *file);

#define AUTO_OUTPUT_FILE CLEANUP(output_file_close)
