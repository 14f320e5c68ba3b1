#include "os/interrupt_table.h"

#include <ctype.h>
#include <errno.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

/* No line of one CPU comes near this. */
#define MOST_PER_SECOND 10000000

/* The header reads "CPU0 CPU1 CPU3": a CPU that is offline has no column. */
static void parse_cpus(const char *header, id_vector *cpus)
{
	while ((header = strstr(header, "CPU"))) {
		header += strlen("CPU");
		vector_push(cpus, strtoul(header, NULL, 10));
	}
}

/* Returns the text after the counts. */
static char *parse_counts(char *at, size_t most, id_vector *counts)
{
	counts->count = 0;
	for (at += strspn(at, " "); counts->count < most && isdigit((unsigned char)*at);) {
		char *end;
		uint32_t count = strtoull(at, &end, 10);

		if (*end && *end != ' ')
			break;
		vector_push(counts, count);
		at = end + strspn(end, " ");
	}
	return at;
}

/* A device's line has its controller and trigger first. Two spaces set its handlers apart. */
static const char *name_in(char *description)
{
	for (size_t length = strlen(description); length && description[length - 1] == ' ';)
		description[--length] = '\0';
	for (char *gap; (gap = strstr(description, "  "));)
		description = gap + strspn(gap, " ");
	return description;
}

/* Counts have 32 bits and wrap. They also start again when a driver gives its line up. */
static uint32_t growth_of(uint32_t before, uint32_t now, uint64_t span)
{
	uint32_t growth = now - before;

	if (now < before && growth > (span / NS_PER_SECOND + 1) * MOST_PER_SECOND)
		return now;
	return growth;
}

static void note_count(struct interrupt_table *table, struct interrupt_count *count, uint32_t value,
		       uint64_t span, struct interrupt_reader *reader)
{
	uint64_t key = map64_pair(intern_text(&table->labels, count->irq), count->cpu);
	uint32_t index = map64_intern(&table->index_of, key, table->counts.count);
	bool watched = count->cpu == INTERRUPT_NO_CPU ?
			       table->cpus.count :
			       id_vector_contains(&table->cpus, count->cpu);

	/* A line that was not listed before has counted from 0. */
	vector_extend(&table->counts, index + 1, 0);
	count->growth = growth_of(table->counts.items[index], value, span);
	table->counts.items[index] = value;
	if (reader && watched)
		reader->found(reader, count);
}

struct error *interrupt_table_read(struct interrupt_table *table, const char *root, bool softirqs,
				   uint64_t span, struct interrupt_reader *reader)
{
	const char *file = softirqs ? "softirqs" : "interrupts";
	AUTO_FREE char *text = file_read_text("%s/proc/%s", root, file);
	AUTO_VECTOR id_vector cpus = { 0 }, values = { 0 };
	char *rest = text;

	if (!text)
		return error_system(errno, "cannot read /proc/%s", file);
	parse_cpus(strsep(&rest, "\n"), &cpus);
	if (!cpus.count)
		return error_new("/proc/%s lists no CPUs; a container may be hiding it", file);
	uint32_t row = 0;

	for (char *line; (line = strsep(&rest, "\n")); row++) {
		char *label = strsep(&line, ":");

		if (!line)
			continue;
		char *description = parse_counts(line, cpus.count, &values);
		struct interrupt_count count = { label + strspn(label, " "),
						 softirqs ? "softirq" : name_in(description),
						 softirqs ? row : NO_ID };

		if (values.count != cpus.count && values.count != 1)
			continue;
		for (size_t i = 0; i < values.count; i++) {
			count.cpu = values.count == cpus.count ? cpus.items[i] : INTERRUPT_NO_CPU;
			note_count(table, &count, values.items[i], span, reader);
		}
	}
	table->cpus.count = 0;
	vector_append(&table->cpus, cpus.items, cpus.count);
	return NULL;
}

void interrupt_table_free(struct interrupt_table *table)
{
	intern_free(&table->labels);
	map64_free(&table->index_of);
	vector_free(&table->counts);
	vector_free(&table->cpus);
}
