#include "cli/commands/commands.h"

const struct cli_command *const named_commands[NAMED_COMMAND_COUNT] = {
	&record_command, &report_command, &export_command, &diff_command,
	&events_command, &config_command, &doctor_command,
};

const struct cli_command *commands_find(const char *word)
{
	array_for_each(command, named_commands)
		if (word && !strcmp(word, (*command)->name))
			return *command;
	return &live_command;
}
