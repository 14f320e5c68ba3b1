/* perf.data files from other machines and other versions of perf. The counts are perf's own. */
#include "public/data.h"
#include "support/report.h"

static const char *file(const char *name)
{
	return public_path(scratch_text("perf-data/%s", name));
}

Test(public_perf_data, has_all_of_each_files_samples)
{
	static const struct {
		const char *name;
		int samples;
	} files[] = {
		{ "perf.data.callgraph-3.8", 1768 },
		{ "perf.data.i686-3.4", 703 },
		{ "perf.data.armv7-3.4", 3893 },
		{ "perf.data.remmap-3.2", 198 },
		{ "perf.data.lost_samples-4.4", 191 },
		{ "perf.data.hybrid_topology", 7 },
		{ "perf.data.piped.hw_and_sw-3.4", 4275 },
		{ "perf.data.piped.header_features_aligned-6.12", 9 },
		{ "sleep.compressed.pipe.data", 8 },
	};

	array_for_each(known, files) {
		const char *piped = shell_ok("cat %s | pitop report - --view summary --format csv",
					     file(known->name));

		cr_assert_eq(summary_number(file(known->name), "samples"), known->samples, "%s",
			     known->name);
		cr_assert_eq(csv_number(csv_parse(piped), "key", "samples", "value"),
			     known->samples);
		cr_assert_null(strstr(shell("pitop report %s", file(known->name)).err, "damaged"));
	}
}

Test(public_perf_data, gives_shares_by_period)
{
	struct csv binaries = report("%s --view binaries", file("perf.data.callgraph-3.8"));
	struct csv threads = report("%s --view threads", file("perf.data.callgraph-3.8"));

	cr_assert_eq(csv_number(binaries, "binary", "chrome", "samples"), 1000);
	assert_near(csv_number(binaries, "binary", "chrome", "load_pct"), 61.33, 0.006);
	cr_assert_eq(csv_number(binaries, "binary", "[kernel]", "samples"), 646);
	cr_assert_eq(csv_number(binaries, "binary", "[ath9k]", "samples"), 6);
	cr_assert_eq(csv_number(threads, "thread", "Compositor", "samples"), 399);
	cr_assert_eq(csv_number(threads, "thread", "swapper", "samples"), 410);
	cr_assert_eq(csv_number(threads, "thread", "sleep", "samples"), 4);
}

Test(public_perf_data, keeps_the_library_that_a_child_was_forked_with)
{
	cr_assert_eq(csv_number(report("%s --view binaries", file("perf.data.remmap-3.2")),
				"binary", "libfoo.so", "samples"),
		     175);
}

Test(public_perf_data, has_six_events_from_32_bit_machines)
{
	static const struct {
		const char *name;
		int i686, arm;
	} events[] = { { "cycles", 147, 669 },		 { "instructions", 155, 644 },
		       { "cache-references", 116, 633 }, { "cache-misses", 89, 613 },
		       { "branches", 95, 640 },		 { "branch-misses", 101, 694 } };

	array_for_each(event, events) {
		cr_assert_eq(
			csv_sum(report("%s --measure %s", file("perf.data.i686-3.4"), event->name),
				"samples"),
			event->i686);
		cr_assert_eq(
			csv_sum(report("%s --measure %s", file("perf.data.armv7-3.4"), event->name),
				"samples"),
			event->arm);
	}
}

Test(public_perf_data, shows_lost_samples_and_both_kinds_of_core)
{
	cr_assert_eq(summary_number(file("perf.data.lost_samples-4.4"), "lost"), 2);
	cr_assert_eq(
		summary_number(file("perf.data.hybrid_topology"), "samples.cpu_core/cycles:ppp/"),
		7);
	cr_assert_eq(
		summary_number(file("perf.data.hybrid_topology"), "samples.cpu_atom/cycles:ppp/"),
		0);
}

/* The count is that of the sample records in what `zstd -d` makes of the file's chunks. */
Test(public_perf_data, reads_records_that_span_compressed_chunks)
{
	cr_assert_eq(summary_number(file("fibo.compressed2.pipe.data"), "samples"), 547);
	cr_assert_null(strstr(shell("pitop report %s", file("fibo.compressed2.pipe.data")).err,
			      "damaged"));
}
