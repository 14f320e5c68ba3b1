/*
 * Interrupts and softirqs of the whole machine: the amounts "count" and "time" for each line and
 * CPU, where they are not 0, and the totals "all_interrupts" and "all_softirqs".
 */
#include "base/clock.h"
#include "base/text.h"
#include "os/interrupt_table.h"
#include "sampling/samplers/samplers.h"

struct interrupts {
	struct sampler sampler;
	struct interrupt_table hard, soft;
	struct handler_meter *meter;
	char *untimed; /* why there is no meter, or NULL */
	uint64_t polled;
	bool before_target; /* the last reading was taken before the command ran */
};

/* One reading of one of the two files. */
struct reading {
	struct interrupt_reader reader;
	struct sampler *sampler;
	const struct handler_sums *sums;
	uint64_t time, span, total;
};

static struct interrupts *state_of(struct sampler *sampler)
{
	return container_of(sampler, struct interrupts, sampler);
}

static struct error *take_baseline(struct interrupts *state)
{
	const char *root = state->sampler.host->root;

	state->polled = clock_now();
	TRY(interrupt_table_read(&state->hard, root, false, 0, NULL));
	return interrupt_table_read(&state->soft, root, true, 0, NULL);
}

static struct error *time_handlers(struct interrupts *state)
{
	struct sampler_host *host = state->sampler.host;

	TRY(host->backend->open_handlers(host->root, &state->meter));
	host->operations->add_source(host, state->meter->source, NO_ID);
	return NULL;
}

static struct handler_sums take_times(struct interrupts *state)
{
	return state->meter ? state->meter->take(state->meter) : (struct handler_sums){ 0 };
}

static struct error *start_anew(struct interrupts *state)
{
	CLEANUP(handler_sums_free) UNUSED struct handler_sums dropped = take_times(state);

	return take_baseline(state);
}

static struct error *interrupt_start(struct sampler *self)
{
	struct interrupts *state = state_of(self);

	/* Before the tracepoints too, which are slow to open and close for nothing. */
	TRY(take_baseline(state));
	AUTO_ERROR struct error *error = error_wrap(time_handlers(state), "handlers are not timed");

	if (error)
		state->untimed = error_on_one_line(error);
	state->before_target = self->host->target->held;
	sampler_describe(self, "the whole machine's /proc/interrupts and /proc/softirqs; %s%s",
			 state->untimed ?: "handlers are timed by ",
			 state->meter ? state->meter->means : "");
	return start_anew(state);
}

static void write_amount(const struct reading *reading, const struct series_description *series,
			 uint64_t value)
{
	sampler_point(reading->sampler, sampler_series(reading->sampler, series), reading->time,
		      reading->span, (int64_t)value);
}

static void write_line(struct interrupt_reader *reader, const struct interrupt_count *line)
{
	struct reading *reading = container_of(reader, struct reading, reader);
	uint64_t time = handler_sums_find(reading->sums, line);

	if (!line->growth && !time)
		return;
	AUTO_FREE char *cpu = line->cpu == INTERRUPT_NO_CPU ? NULL : text_format("%u", line->cpu);
	struct series_description series = {
		"count",
		"interrupts",
		SERIES_AMOUNT,
		{ { "irq", line->irq }, { "name", line->name }, { "cpu", cpu } },
	};

	if (line->growth)
		write_amount(reading, &series, line->growth);
	series.name = "time";
	series.unit = "ns";
	if (time)
		write_amount(reading, &series, time);
	/* The kernel counts a TLB shootdown as a function call as well. */
	if (strcmp(line->irq, "TLB") != 0)
		reading->total += line->growth;
}

static struct error *read_file(struct reading reading, struct interrupt_table *table, bool softirqs)
{
	struct series_description total = { softirqs ? "all_softirqs" : "all_interrupts",
					    "interrupts", SERIES_AMOUNT };

	TRY(interrupt_table_read(table, reading.sampler->host->root, softirqs, reading.span,
				 &reading.reader));
	write_amount(&reading, &total, reading.total);
	return NULL;
}

static struct error *interrupt_poll(struct sampler *self, UNUSED enum poll_reason reason)
{
	struct interrupts *state = state_of(self);

	if (state->before_target) {
		state->before_target = false;
		return start_anew(state);
	}
	CLEANUP(handler_sums_free) struct handler_sums sums = take_times(state);
	uint64_t now = clock_now();
	struct reading reading = { { write_line }, self, &sums, now, now - state->polled };

	state->polled = now;
	if (state->untimed)
		sampler_caveat(self, now, reading.span, state->untimed);
	if (sums.had_gap)
		sampler_caveat(
			self, now, reading.span,
			"interrupts came faster than they could be timed, so the times are too "
			"low; the counts are right");
	TRY(read_file(reading, &state->hard, false));
	return read_file(reading, &state->soft, true);
}

static void interrupt_stop(struct sampler *self)
{
	struct interrupts *state = state_of(self);

	if (state->meter)
		state->meter->free(state->meter);
	interrupt_table_free(&state->hard);
	interrupt_table_free(&state->soft);
	free(state->untimed);
}

extern const struct track_view interrupts_view;

const struct sampler_type interrupt_sampler = {
	.id = "irq",
	.name = "Interrupt sampler",
	.summary = "Counts interrupts and softirqs.",
	.about = "Interrupts and softirqs for each line and CPU, and the time in their handlers. "
		 "They belong to the whole machine, whatever the target is.",
	.source = "/proc/interrupts and /proc/softirqs; for the times, the kernel's irq and "
		  "irq_vectors tracepoints, which the kernel module sums up in the kernel.",
	.cost = "Reading two files in each period, and a microsecond or two for each interrupt "
		"that is timed.",
	.needs = "Nothing for the counts. The times need the right to read tracepoints, which is "
		 "root's as a rule.",
	.options = { READING_PERIOD("irq", "250") },
	.views = { &interrupts_view },
	.size = sizeof(struct interrupts),
	.start = interrupt_start,
	.poll = interrupt_poll,
	.stop = interrupt_stop,
};
