#include "symbols/names/symbol_table.h"

#include "base/sort.h"

/* Of several names for one function, people know `write`, not `__write` or `__GI___libc_write`. */
static bool is_better_name(const struct symbol *a, const struct symbol *b)
{
	int order = COMPARE(a->unsized, b->unsized)					    ?:
			    COMPARE(a->binding == SYMBOL_LOCAL, b->binding == SYMBOL_LOCAL) ?:
			    COMPARE(strspn(a->name, "_"), strspn(b->name, "_"))		    ?:
			    COMPARE(a->outdated, b->outdated)				    ?:
			    COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"))	    ?:
			    COMPARE(a->binding, b->binding);

	return order ? order < 0 : strcmp(a->name, b->name) < 0;
}

void symbol_table_finish(symbol_table *table)
{
	size_t kept = 0;

	vector_sort_by_leading_key(table);
	vector_for_each(symbol, table) {
		struct symbol *last = kept ? &table->items[kept - 1] : NULL;

		if (last && last->start == symbol->start) {
			if (is_better_name(symbol, last))
				*last = *symbol;
			continue;
		}
		if (last && symbol->start - last->start < last->size) {
			if (last->unsized)
				last->size = symbol->start - last->start;
			else if (symbol->unsized)
				continue; /* a label inside a function */
		}
		table->items[kept++] = *symbol;
	}
	table->count = kept;
}

const struct symbol *symbol_table_find(const symbol_table *table, uint64_t address)
{
	size_t after = vector_partition_point(table, it->start <= address);

	if (!after)
		return NULL;
	const struct symbol *symbol = &table->items[after - 1];

	return address - symbol->start < symbol->size ? symbol : NULL;
}
