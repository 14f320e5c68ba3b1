#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/opening.h"
#include "report/folded.h"

static bool is_same_file(int a, int b)
{
	struct stat left, right;

	return !fstat(a, &left) && !fstat(b, &right) && S_ISREG(left.st_mode) &&
	       left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

static struct error *write_export(const struct run *run, const struct scope *scope,
				  const char *path)
{
	AUTO_OUTPUT_FILE struct output_file output = NO_OUTPUT_FILE;

	TRY(output_file_open(&output, path));
	if (is_same_file(output.fd, run->playback.input.fd))
		return error_new("%s is the recording itself; give -o another name", output.name);
	TRY(output_file_begin(&output));
	FILE *stream = fdopen(output.fd, "w");

	if (!stream)
		return error_system(errno, "cannot write %s", output.name);
	output.fd = -1;
	folded_write(&scope->selection, &scope->filter, stream);
	struct error *error = console_flush(stream, output.name);

	fclose(stream);
	return error;
}

static struct error *export(const struct arguments *arguments, UNUSED int *status)
{
	const char *format = arguments->text[FLAG_FORMAT] ?: "folded";
	AUTO_SCOPE struct scope scope = { 0 };
	AUTO_RUN struct run run;

	run_init(&run);
	TRY(arguments_expect(arguments, 1, 1, "the recording to read"));
	if (strcmp(format, "folded") != 0)
		return error_usage("no format \"%s\"; --format takes folded", format);
	TRY(opening_read(&run, arguments->operands.items[0]));
	TRY(scope_resolve(&scope, &run.profile, &arguments->scope));
	scope_add_caveats(&scope, &run.messages);
	console_say_all("warning: ", &run.messages);
	return write_export(&run, &scope, arguments->text[FLAG_OUTPUT] ?: "-");
}

const struct cli_command export_command = {
	.name = "export",
	.usage = "pitop export FILE --format folded [-o OUT] [OPTION...]",
	.about = "Write a recording in another tool's format. folded is what flamegraph.pl\n"
		 "reads: thread;root;...;leaf, and then milliseconds or events.",
	.flags = FLAG(FORMAT) | FLAG(OUTPUT) | FLAGS_FOR_SCOPE,
	.run = export,
};
