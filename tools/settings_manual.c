/* Copies the template of pitop-settings(5) from standard input, and fills in its list of keys. */
#include <stdio.h>

#include "sampling/samplers/samplers.h"

#define PLACEHOLDER ".\\\" KEYS\n"
#define LINE_WIDTH 76

/* As mdoc wants text: short lines, and a new one for each sentence. */
static void print_text(const char *text)
{
	for (int column = 0; *text;) {
		int length = strcspn(text, " ");

		if (column && column + length >= LINE_WIDTH) {
			putchar('\n');
			column = 0;
		}
		column += printf("%s%.*s", column ? " " : *text == '.' ? "\\&" : "", length, text);
		text += length;
		if (!*text || text[-1] == '.') {
			putchar('\n');
			column = 0;
		}
		text += strspn(text, " ");
	}
}

static void print_keys(void)
{
	const struct option_table *table = samplers_options();

	vector_for_each(option, &table->rows) {
		const char *name = settings_option_name(option);
		AUTO_FREE char *range = settings_option_range(option);
		AUTO_FREE char *text = option->type == SETTING_SWITCH ?
					       text_copy(option->help) :
					       text_format("%s It takes %s.", option->help, range);

		if (option == table->rows.items || option->sampler != option[-1].sampler)
			printf("%s.Ss [%.*s]\\&\n.Bl -tag -width Ds\n",
			       option == table->rows.items ? "" : ".El\n",
			       (int)(name - 1 - option->key), option->key);
		printf(".It Cm %s Ns = Ns Li \\&%s\n", name, option->initial);
		print_text(text);
	}
	puts(".El");
}

int main(void)
{
	char line[256];

	while (fgets(line, sizeof(line), stdin)) {
		if (!strcmp(line, PLACEHOLDER))
			print_keys();
		else
			fputs(line, stdout);
	}
	return ferror(stdin) || fflush(stdout);
}
