/* Has the table of a Go 1.26 program with one function, which lies among C code. */
#include <stddef.h>

#include "burn.h"

SEPARATE static int in_go(void)
{
	return 0;
}

static const struct table {
	uint32_t magic;
	uint8_t padding[2], instruction_size, pointer_size;
	uintptr_t functions, files, unused, names_at, units_at, files_at, values_at, entries_at;
	char names[16];
	uint32_t entries[4], record[11];
} table __attribute__((section(".gopclntab"))) = {
	.magic = 0xfffffff1,
	.instruction_size = 1,
	.pointer_size = sizeof(void *),
	.functions = 1,
	.names_at = offsetof(struct table, names),
	.entries_at = offsetof(struct table, entries),
	.names = "main.work",
	.entries = { 0, sizeof(table.entries), 2 },
};

/* The runtime's moduledata, up to its `text`. */
__attribute__((section(".go.module"), used)) static struct {
	const struct table *header;
	uintptr_t slices[6][3], find_function, least, most;
	int (*text)(void);
} module = { &table, .text = in_go };

int main(void)
{
	return module.text();
}
