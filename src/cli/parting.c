#include "cli/parting.h"

#include "cli/arguments.h"
#include "cli/console.h"
#include "ui/state/output_log.h"

#define LINES_SHOWN 10U
#define BYTES_LOOKED_AT (64U << 10)

char *parting_keep_session(const struct run *run)
{
	AUTO_FREE char *path = NULL;

	if (!run_was_live(run))
		return NULL;
	AUTO_ERROR struct error *error = run_keep_as_last(run, &path);

	if (error)
		return text_format("the session could not be kept: %s", error->message);
	AUTO_FREE char *quoted = arguments_quote((char *[]){ path, NULL });

	return text_format("%s kept until the next one ends. To open it:\n  pitop %s",
			   run->status.spool_is_cut ? "only the start of this session is" :
						      "this session is",
			   quoted);
}

static void show_last_output(struct session *session)
{
	struct output_piece last =
		output_capture_read_last(session_capture(session), BYTES_LOOKED_AT);
	CLEANUP(output_log_free) struct output_log log = { 0 };

	output_log_add(&log, last.bytes.items, last.bytes.count);
	vector_free(&last.bytes);
	size_t count = output_log_count(&log);

	if (count)
		console_say("the command's %soutput:",
			    last.from || log.dropped || count > LINES_SHOWN ? "last " : "");
	for (size_t i = count - MIN(count, LINES_SHOWN); i < count; i++) {
		AUTO_FREE char *line = output_log_line(&log, i);

		fprintf(stderr, "  %s\n", line);
	}
}

void parting_show_command(const struct run *run)
{
	if (!run->status.has_command)
		return;
	AUTO_FREE char *words = ending_of_process_in_words(run->status.command_ending);

	show_last_output(run->session);
	console_say("the command %s", words);
}
