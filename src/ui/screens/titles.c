#include "ui/screens/titles.h"

#include "base/map64.h"

/* In a profile equal texts are equal pointers, so the cells' texts serve as keys. */
static uint64_t key_of(struct cell cell)
{
	return (uintptr_t)cell.text;
}

/* The command without its program's folder; NULL unless that starts with the process's name. */
static const char *title_of(const char *command, const char *name)
{
	const char *folder_end = memrchr(command, '/', strcspn(command, " "));
	const char *title = folder_end ? folder_end + 1 : command;

	return text_starts_with(title, name) ? title : NULL;
}

void titles_tell_apart(struct table *threads)
{
	int thread = table_find_column(threads, "thread");
	int process = table_find_column(threads, "process");
	int command = table_find_column(threads, "command");
	AUTO_MAP64 struct map64 first_row = { 0 }, differs = { 0 }; /* by the process's name */

	for (size_t row = 0; row < threads->rows.count; row++) {
		const struct cell *cells = table_cells(threads, row);

		if (cells[process].kind != CELL_TEXT || cells[command].kind != CELL_TEXT)
			continue;
		uint32_t first = map64_intern(&first_row, key_of(cells[process]), row);

		if (table_cells(threads, first)[command].text != cells[command].text)
			map64_set(&differs, key_of(cells[process]), 1);
	}
	for (size_t row = 0; differs.count && row < threads->rows.count; row++) {
		struct cell *cells = table_cells(threads, row);

		if (cells[command].kind != CELL_TEXT || cells[thread].text != cells[process].text ||
		    map64_get(&differs, key_of(cells[process])) == NO_ID)
			continue;
		cells[thread].text =
			title_of(cells[command].text, cells[process].text) ?: cells[thread].text;
	}
}
