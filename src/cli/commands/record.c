#include <unistd.h>

#include "base/file.h"
#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/opening.h"

static struct error *open_output(const struct arguments *arguments, const struct settings *settings,
				 struct output_file *output)
{
	const char *path = arguments->text[FLAG_OUTPUT];

	if (!path)
		return output_file_open_default(output, &settings->general, true);
	if (!strcmp(path, "-") && isatty(STDOUT_FILENO))
		return error_usage(
			"-o - would write a recording to the terminal; pipe or redirect it");
	return output_file_open(output, path);
}

static struct error *record(const struct arguments *arguments, int *status)
{
	AUTO_OUTPUT_FILE struct output_file output = NO_OUTPUT_FILE;
	AUTO_TEXT_LIST text_list warnings = { 0 };
	struct settings settings;
	struct session_plan plan;
	AUTO_RUN struct run run;

	run_init(&run);
	TRY(opening_plan(arguments, &settings, &plan));
	if (!opening_has_target(arguments))
		return error_usage("say what to record: -a, -p PID or -- COMMAND");
	TRY(opening_settings(arguments, &settings, &warnings));
	console_say_all("warning: ", &warnings);
	TRY(open_output(arguments, &settings, &output));
	AUTO_FREE char *name = text_copy(output.name);
	AUTO_CLOSE int signals = opening_catch_signals(false);

	plan.output = &output;
	plan.command_output = output.is_standard_output ? COMMAND_TO_STDERR : COMMAND_SHARES_OUTPUT;
	TRY(opening_start(&run, &plan, arguments));
	/* A command has the terminal to itself. */
	TRY(opening_wait(&run, signals, plan.kind != TARGET_COMMAND));
	console_say("wrote %s samples to %s%s%s%s", text_grouped(run.status.samples).text, name,
		    run.status.lost ? "; " : "",
		    run.status.lost ? text_grouped(run.status.lost).text : "",
		    run.status.lost ? " more were lost" : "");
	*status = run.status.command_status;
	return NULL;
}

const struct cli_command record_command = {
	.name = "record",
	.usage = "pitop record [-o FILE] [-d SECS] (-a | -p PID | -- COMMAND...)",
	.about = "Record with no screen. It goes on until the target ends, the time is up or\n"
		 "you press Ctrl-C. Without -o the settings name the file: pitop_1.pitop.",
	.flags = FLAGS_FOR_SAMPLING | FLAG(OUTPUT),
	.takes_command = true,
	.run = record,
};
