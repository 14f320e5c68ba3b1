/* The last lines that a launched command wrote, without its escape sequences. */
#pragma once

#include "base/text.h"

/* A zeroed log is empty. */
struct output_log {
	text_list lines;  /* safe to show */
	uint64_t dropped; /* older lines, which are no longer kept */
	char unfinished[1024];
	size_t length;
	enum output_state {
		OUTPUT_TEXT,
		OUTPUT_AFTER_RETURN,
		OUTPUT_ESCAPE,
		OUTPUT_SEQUENCE, /* ESC [ ... up to a letter */
		OUTPUT_STRING,	 /* ESC ] ... up to BEL or ESC */
	} state;
};

void output_log_add(struct output_log *log, const char *bytes, size_t size);

/* Notes that so many bytes are missing at this point. */
void output_log_add_gap(struct output_log *log, uint64_t size);

/* The lines, with an unfinished one as the last. The caller frees each line that it asks for. */
size_t output_log_count(const struct output_log *log);
char *output_log_line(const struct output_log *log, size_t index);

void output_log_free(struct output_log *log);
