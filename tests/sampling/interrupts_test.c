/* The interrupt sampler, on files in the kernel's formats and on made-up tracepoint hits. */
#include <criterion/criterion.h>

#include "sampling/sources/perf/handler_times.h"
#include "support/errors.h"
#include "support/fake_host.h"

#define TWO_CPUS "           CPU0       CPU1\n"

static struct fake_host *start_on(const char *interrupts)
{
	struct fake_host *fake = fake_host_new("irq", scratch_folder());

	scratch_write("proc/interrupts", interrupts);
	scratch_write("proc/softirqs", TWO_CPUS "      HI:  0  0\n  NET_RX:  10  20\n");
	assert_ok(fake_host_start(fake));
	return fake;
}

static struct csv finish_on(struct fake_host *fake, const char *interrupts)
{
	scratch_write("proc/interrupts", interrupts);
	assert_ok(fake_host_finish(fake));
	return fake_host_view(fake, "interrupts");
}

Test(interrupts, are_counted_by_line_and_cpu)
{
	struct fake_host *fake = start_on(
		TWO_CPUS "  9:    5    0   IO-APIC   9-fasteoi   acpi\n"
			 "122:  100  200   PCI-MSI-0000:00:1c.0    0-edge      PCIe PME, aerdrv\n"
			 "LOC: 1000 2000   Local timer interrupts\n"
			 "ERR:    1\n"
			 "MIS:    0\n");

	scratch_write("proc/softirqs", TWO_CPUS "      HI:  0  0\n  NET_RX:  10  27\n");
	struct csv lines =
		finish_on(fake, TWO_CPUS
			  "  9:    5    0   IO-APIC   9-fasteoi   acpi\n"
			  "122:  103  240   PCI-MSI-0000:00:1c.0    0-edge      PCIe PME, aerdrv\n"
			  "130:    0    4   GICv3  27 Level     8250-uart\n"
			  "LOC: 1100 2050   Local timer interrupts\n"
			  "ERR:    3\n"
			  "MIS:    0\n");

	cr_assert_eq(lines.row_count, 5, "%s", lines.text);
	cr_assert_str_eq(csv_cell(lines, 0, "name"), "Local timer interrupts");
	cr_assert_eq(csv_number(lines, "irq", "LOC", "count"), 150);
	cr_assert_str_eq(csv_text(lines, "irq", "122", "name"), "PCIe PME, aerdrv");
	cr_assert_str_eq(csv_text(lines, "irq", "122", "by_cpu"), "0:3 1:40");
	cr_assert_eq(csv_number(lines, "name", "8250-uart", "count"), 4);
	cr_assert_eq(csv_number(lines, "irq", "ERR", "count"), 2);
	cr_assert_str_eq(csv_cell(lines, csv_find(lines, "irq", "ERR"), "by_cpu"), "");
	cr_assert_str_eq(csv_text(lines, "irq", "NET_RX", "by_cpu"), "1:7");
	cr_assert_str_eq(csv_cell(lines, 0, "time_ms"), "");
}

Test(interrupts, tell_a_wrap_from_a_line_that_started_again)
{
	struct fake_host *fake = start_on(TWO_CPUS " 30: 4294967290 0  MSI 1-edge  nvme0q1\n"
						   " 31:     500000 0  MSI 2-edge  eth0\n");
	struct csv lines = finish_on(fake, TWO_CPUS " 30: 4 0  MSI 1-edge  nvme0q1\n"
						    " 31: 3 0  MSI 2-edge  eth0\n");

	cr_assert_eq(csv_number(lines, "irq", "30", "count"), 10);
	cr_assert_eq(csv_number(lines, "irq", "31", "count"), 3);
}

Test(interrupts, follow_cpus_that_go_offline_and_come_online)
{
	struct fake_host *fake = start_on("  CPU0  CPU1  CPU2\nLOC: 10 500 9000   Local timer\n");

	scratch_write("proc/interrupts", "  CPU0  CPU2  CPU3\nLOC: 11 9002 777000   Local timer\n");
	assert_ok(fake_host_poll(fake));
	struct csv lines =
		finish_on(fake, "  CPU0  CPU2  CPU3\nLOC: 12 9004 777005   Local timer\n");

	cr_assert_str_eq(csv_text(lines, "irq", "LOC", "by_cpu"), "0:2 2:4 3:5");
}

Test(interrupts, are_unavailable_where_the_file_is_hidden)
{
	scratch_write("proc/interrupts", "");
	assert_fails(fake_host_start(fake_host_new("irq", scratch_folder())), "/proc/interrupts");
}

static void hit(struct handler_times *times, uint32_t tag, int64_t field, uint32_t cpu,
		uint64_t time)
{
	times->listener.hit(&times->listener,
			    &(struct trace_hit){ tag, .cpu = cpu, .time = time, .field = field });
}

static uint64_t time_of(const struct handler_sums *sums, const char *irq, uint32_t softirq,
			uint32_t cpu)
{
	return handler_sums_find(sums, &(struct interrupt_count){ irq, "", softirq, cpu });
}

Test(interrupts, a_handler_is_not_charged_for_what_interrupts_it)
{
	struct handler_times times;

	handler_times_init(&times);
	hit(&times, HANDLER_TAG(HANDLER_SOFTIRQ, false), 3, 0, 1000);
	hit(&times, HANDLER_TAG(HANDLER_DEVICE, false), 3, 0, 1100);
	hit(&times, HANDLER_TAG(HANDLER_TIMER, false), 236, 1, 1110);
	hit(&times, HANDLER_TAG(HANDLER_DEVICE, true), 3, 0, 1130);
	hit(&times, HANDLER_TAG(HANDLER_TIMER, true), 236, 1, 1180);
	hit(&times, HANDLER_TAG(HANDLER_SOFTIRQ, true), 3, 0, 1500);
	/* Its own return and the next entry were lost. */
	hit(&times, HANDLER_TAG(HANDLER_DEVICE, false), 3, 0, 2000);
	times.listener.gap(&times.listener);
	hit(&times, HANDLER_TAG(HANDLER_DEVICE, true), 3, 0, 9000);
	struct handler_sums sums = handler_times_take(&times);

	cr_assert_eq(time_of(&sums, "NET_RX", 3, 0), 470);
	cr_assert_eq(time_of(&sums, "3", NO_ID, 0), 30);
	cr_assert_eq(time_of(&sums, "LOC", NO_ID, 1), 70);
	cr_assert_eq(time_of(&sums, "LOC", NO_ID, 0), 0);
	cr_assert(sums.had_gap);
	handler_sums_free(&sums);
	handler_times_free(&times);
}
