/* A command is one file, one descriptor, and one row in main.c. */
#pragma once

#include "cli/arguments.h"

struct cli_command {
	const char *name; /* NULL for plain `pitop` */
	const char *usage;
	const char *about;
	flag_set flags;
	bool takes_command;
	/* May set an exit status other than 0 without failing. */
	struct error *(*run)(const struct arguments *arguments, int *status);
	void (*more_help)(FILE *out); /* may be NULL */
};

extern const struct cli_command live_command;
extern const struct cli_command record_command;
extern const struct cli_command report_command;
extern const struct cli_command export_command;
extern const struct cli_command diff_command;
extern const struct cli_command events_command;
extern const struct cli_command config_command;
extern const struct cli_command doctor_command;
