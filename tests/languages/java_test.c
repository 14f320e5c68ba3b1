/* Java programs whose shares, callers and lines are known. */
#include <criterion/criterion.h>
#include <signal.h>

#include "languages/support.h"

#define POINTS 3.0
#define FAST "--set gpp.sampling_period_ms=1 "
#define UNNAMED "\\[unnamed Java function\\]"
#define QUIET "-XX:CompileCommand=quiet "
#define WORKER "checkout-worker-€-number-17"

static void compile(const char *class)
{
#ifndef __x86_64__
	cr_skip_test("pitop reads Java only on x86-64");
#endif
	require_right(RIGHT_OWN_PROGRAMS);
	shell_ok("%s -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -d classes %s",
		 runtime_tool("javac"), language_program(scratch_text("java/%s.java", class)));
}

/* Returns what the program has printed. */
static const char *record(const char *options, const char *arguments)
{
	return shell_ok("pitop record " FAST "%s -o run.pitop -- %s -cp classes %s", options,
			runtime_tool("java"), arguments);
}

static int version(void)
{
	return (int)strtol(shell_ok("%s --version | cut -d' ' -f2", runtime_tool("java")), NULL,
			   10);
}

static void check_shares(const char *backend, const char *arguments)
{
	struct csv truth = csv_parse(record(scratch_text("--backend %s", backend), arguments));
	struct csv functions = report("run.pitop --under 'Shares.measure(long)'");
	double whole = csv_number(functions, "function", "Shares.measure(long)", "total");

	cr_assert_eq(truth.row_count, 3);
	for (size_t i = 0; i < truth.row_count; i++) {
		const char *name =
			scratch_text("Shares.%s(long, long)", csv_cell(truth, i, "method"));

		assert_near(100 * csv_number(functions, "function", name, "total") / whole,
			    strtod(csv_cell(truth, i, "pct"), NULL), POINTS);
		cr_assert_str_eq(csv_text(functions, "function", name, "language"), "java");
	}
	cr_assert_str_eq(
		csv_cell(report("run.pitop --view lines --function 'Shares.small(long, long)'"), 0,
			 "line"),
		line_with("java/Shares.java", "the line of small"));
	assert_chain("run.pitop", "*;Shares.round(long);Shares.large(*)", 99);
}

Test(java, shares_are_right_as_methods_go_from_the_interpreter_to_compiled_loops)
{
	compile("Shares");
	check_shares("perf", "Shares 0 3000000");
}

/* Its samples can be several milliseconds apart, so each turn is long enough for many. */
Test(java, shares_are_right_through_ptrace)
{
	compile("Shares");
	check_shares("ptrace", "Shares 0 150000000");
}

Test(java, shares_are_right_in_the_interpreter)
{
	compile("Shares");
	check_shares("perf", "-Xint Shares 0 300000");
}

Test(java, shares_are_right_for_methods_that_the_first_compiler_has_inlined)
{
	compile("Shares");
	check_shares("perf", "-Xbatch -XX:TieredStopAtLevel=1 " QUIET
			     "-XX:CompileCommand=inline,Shares::* Shares 2000 3000000");
}

Test(java, shares_are_right_for_methods_that_the_second_compiler_has_inlined)
{
	compile("Shares");
	check_shares("perf", "-Xbatch -XX:-TieredCompilation " QUIET
			     "-XX:CompileCommand=inline,Shares::* Shares 20000 3000000");
}

Test(java, code_before_a_branch_is_not_charged_to_an_inlined_method_behind_it)
{
	static const char *const compilers[] = { "-XX:TieredStopAtLevel=1",
						 "-XX:-TieredCompilation" };

	compile("Forks");
	array_for_each(compiler, compilers) {
		record("",
		       scratch_text("-Xbatch %s " QUIET "-XX:CompileCommand=dontinline,Forks::mix "
				    "-XX:CompileCommand=dontinline,Forks::keep Forks",
				    *compiler));
		double all = weight_of("", "Forks.mix", "Forks.keep");

		cr_assert_geq(all, 100);
		cr_assert_eq(weight_of("", "toLeft.*Forks.right|toRight.*Forks.left", NULL), 0);
		cr_assert_geq(weight_of("", "Forks.mix", "Forks.(left|right)"), 0.8 * all);
	}
}

Test(java, native_code_has_its_true_caller_under_heavy_allocation)
{
	static const char *const backends[] = { "perf", "ptrace" };

	compile("Turns");
	array_for_each(backend, backends) {
		record(scratch_text("--backend %s", *backend), "-Xmx32m Turns");
		double right =
			weight_of("", "Turns.main[^;]*;Turns.pack.*;Java_java_util_zip_Deflater",
				  NULL) +
			weight_of("", "Turns.main[^;]*;Turns.unpack.*;Java_java_util_zip_Inflater",
				  NULL);
		double all = weight_of("", ";Java_java_util_zip_(De|In)flater_(de|in)flate", NULL);
		double wrong = weight_of("", "Turns.unpack.*Deflater|Turns.pack.*Inflater", NULL);

		cr_assert_geq(all, 1000);
		cr_assert_geq(right, 0.99 * all, "%g of %g", right, all);
		cr_assert_lt(wrong, all / 1000);
	}
}

static void check_churn(const char *options)
{
	cr_assert_geq(strtol(record("", scratch_text("-Xmx16m %s Churn", options)), NULL, 10), 50);
	cr_assert_eq(weight_of("", "Churn.(even|lasting).*Churn.Odds|Churn.odds.*Churn.Even", NULL),
		     0);
	cr_assert_geq(weight_of("", "Churn.(even|odds).*(applyAsLong|" UNNAMED ")", NULL) +
			      weight_of("", "truncated.;" UNNAMED, NULL),
		      300);
	cr_assert_geq(weight_of("", "Churn.lasting.*Churn.Even.applyAsLong", NULL),
		      0.5 * weight_of("", "Churn.lasting", NULL));
}

Test(java, a_class_that_has_taken_the_place_of_another_does_not_name_its_samples)
{
	compile("Churn");
	check_churn("-Xint -XX:+UseSerialGC");
	/* Each lives for less than the drain's usual round, so these were read in a hurry. */
	cr_assert_geq(weight_of("", "Churn.(even|odds).*applyAsLong", NULL), 200);
}

Test(java, nor_does_compiled_code)
{
	compile("Churn");
	check_churn("-Xbatch -XX:TieredStopAtLevel=1 -XX:Tier3BackEdgeThreshold=1000 "
		    "-XX:ReservedCodeCacheSize=3m -XX:-UsePerfData -XX:+UseSerialGC");
}

Test(java, short_calls_have_their_callers_between_interpreted_and_compiled_code)
{
	static const char *const mixtures[] = {
		"-XX:-Inline",
		"-XX:-Inline -XX:TieredStopAtLevel=1 " QUIET
		"-XX:CompileCommand=exclude,Frames::middle",
	};

	compile("Frames");
	array_for_each(mixture, mixtures) {
		record("", scratch_text("-Xbatch %s Frames calls", *mixture));
		assert_chain("run.pitop",
			     "*;Frames.main(*);Frames.calls();Frames$$Lambda.next(int);"
			     "Frames.lambda$calls$?(int);Frames.outer(int);Frames.middle(*)",
			     99);
		assert_chain("run.pitop", "*;Frames.outer(int);Frames.middle(*);Frames.inner(int)",
			     99);
		cr_assert_geq(summary_number("run.pitop", "complete_pct"), 99);
	}
}

Test(java, a_frame_that_was_deoptimised_keeps_its_line_and_its_caller)
{
	compile("Frames");
	record("", "-Xbatch -XX:-TieredCompilation " QUIET
		   "-XX:CompileCommand=dontinline,Frames::invalidate Frames deoptimise");
	assert_chain("run.pitop",
		     "*;Frames.main(*);Frames.deoptimise();Frames.assuming(*);"
		     "Frames.invalidate(boolean);Frames.afterwards()",
		     99);
	cr_assert_str_eq(
		csv_cell(report("run.pitop --view lines --under 'Frames.afterwards()' --function "
				"'Frames.assuming(Frames$First, boolean)'"),
			 0, "line"),
		line_with("java/Frames.java", "the line of assuming"));
}

Test(java, stacks_lead_into_native_code_and_back)
{
	compile("Frames");
	scratch_write("frames.c",
		      "#include <jni.h>\n"
		      "void Java_Frames_down(JNIEnv *env, jclass class, jint steps) {\n"
		      "	jmethodID up = (*env)->GetStaticMethodID(env, class, \"up\", \"()V\");\n"
		      "	(*env)->CallStaticVoidMethod(env, class, up);\n"
		      "	for (volatile int i = 0; i < steps; i++);\n"
		      "}\n");
	shell_ok("include=$(dirname $(realpath %s))/../include; "
		 "cc -O2 -shared -fPIC -I$include -I$include/linux frames.c -o libframes.so",
		 runtime_tool("javac"));
	record("", "-Djava.library.path=. Frames jni");
	assert_chain("run.pitop", "*;Frames.main(*);Frames.jni();Frames.down(int);Java_Frames_down",
		     99);
	double back = weight_of(
		"", "Frames.down.int.;Java_Frames_down;jni_CallStaticVoidMethod;.*;Frames.up",
		"truncated");

	cr_assert_geq(back, 100);
	cr_assert_geq(back, 0.99 * weight_of("", "Frames.up", NULL));
}

#define RESUMES_LINGERS_S 0.3
#define DESCEND "Resumes.descend.int, boolean.;"

static void check_resumed(const char *backend, const char *options)
{
	record(scratch_text("--backend %s", backend),
	       scratch_text("-Xmx64m %s Resumes 2500", options));
	/*
	 * The capture begins once a sample has shown that it is needed. Yields truncate about 1 %
	 * of the stacks, and it takes two seconds of ptrace's samples to tell that from 5 %.
	 */
	const char *later = scratch_text("--from %g", summary_number("run.pitop", "duration_s") -
							      RESUMES_LINGERS_S - 2);
	double all = weight_of(later, "Resumes.descend", NULL);
	double whole = weight_of(
		later,
		scratch_text(
			"ForkJoinWorkerThread.run.*%s.*;Resumes.serve.long.;Resumes.(even|odd)..;"
			"Resumes.descend",
			version() < 21 ? "" :
					 "Continuation.run..;[^;]*Continuation.enterSpecial[^;]*;"
					 "[^;]*Continuation.enter.*VirtualThread.run"),
		"truncated");

	cr_assert_geq(all, 20);
	cr_assert_geq(whole, 0.95 * all, "%g of %g with %s", whole, all, options);
	cr_assert_eq(weight_of("", "Resumes.even[(].*oddWork|Resumes.odd[(].*evenWork", NULL), 0);
	/* It yields at every 25th level, so a frame that is lost or doubled shows. */
	cr_assert_eq(weight_of("", "Resumes.descend.*Thread.yield.*Continuation.doYield",
			       "truncated|unnamed|(even|odd)..;" DESCEND "((" DESCEND "){25})*"
			       "java.lang.Thread.yield"),
		     0);
	/* It only calls, so by their own time its lines are in the order of a few stray samples. */
	struct csv lines = report("run.pitop --view lines --function 'Resumes.even()'");

	cr_assert_geq(csv_number(lines, "line", line_with("java/Resumes.java", "the line of even"),
				 "total_pct"),
		      0.95 * csv_sum(lines, "total_pct"), "%s", lines.text);
}

Test(java, a_virtual_thread_has_the_callers_that_it_left_in_the_heap)
{
	compile("Resumes");
	check_resumed("auto", "");
	if (version() < 21)
		return;
	check_resumed("auto", "-Xint -XX:-UseCompressedOops");
	check_resumed("ptrace", "-XX:TieredStopAtLevel=1 -XX:+UseZGC");
}

Test(java, the_line_that_waits_is_known)
{
	static const char *const backends[] = { "perf", "ptrace" };

	compile("Frames");
	require_right(RIGHT_KERNEL);
	array_for_each(backend, backends) {
		record(scratch_text("--enable wait --backend %s", *backend), "Frames doze");
		struct csv lines =
			report("run.pitop --measure wait --view lines --function 'Frames.doze()'");

		cr_assert_str_eq(csv_cell(lines, 0, "line"),
				 line_with("java/Frames.java", "that waits"));
		cr_assert_geq(csv_number(report("run.pitop --measure wait"), "function",
					 "Frames.doze()", "total"),
			      300);
	}
}

/* Attaches to Cart as it runs from its jar. */
static void check_running(const char *prefix, const char *options)
{
	struct job java = job_start("exec %s %s %s -Xmx64m -cp shop.jar com.shop.Cart", prefix,
				    runtime_tool("java"), options);

	job_await_output(&java, "ready");
	shell_ok("pitop record " FAST "-d 0.7 -o run.pitop -p %d", java.pid);
	kill(java.pid, SIGKILL);
	job_wait(&java);
	struct csv functions = report("run.pitop --thread " WORKER);
	const char *total = "com.shop.Cart.total(int, String[])";

	cr_assert_str_eq(csv_text(functions, "function", total, "binary"), "com.shop");
	cr_assert_str_eq(csv_text(functions, "function", total, "path"), scratch_path("shop.jar"),
			 "%s", options);
	cr_assert_str_eq(csv_text(functions, "function", "java.lang.Thread.run()", "path"),
			 "java.base");
	assert_chain("run.pitop",
		     "*;com.shop.Cart$$Lambda.run();com.shop.Cart.lambda$main$0(*);com.shop.Cart."
		     "total(*)",
		     99);
}

static void make_jar(void)
{
	compile("Cart");
	shell_ok("%s -J-XX:TieredStopAtLevel=1 cf shop.jar -C classes .", runtime_tool("jar"));
}

Test(java, threads_jars_and_modules_are_named_with_each_layout_of_objects)
{
	make_jar();
	check_running("", "-XX:+UseG1GC");
	check_running("",
		      "-XX:+UseParallelGC -XX:-UseCompressedOops -XX:-UseCompressedClassPointers "
		      "-Xshare:off");
	if (version() >= 17)
		check_running("", "-XX:+UseZGC");
	if (version() >= 25)
		check_running("", "-XX:+UseCompactObjectHeaders");
}

Test(java, is_read_in_a_container)
{
	if (shell("unshare --pid --fork --mount-proc true").status)
		cr_skip_test("this user cannot make a pid namespace");
	make_jar();
	check_running("unshare --pid --fork --mount-proc --kill-child", "");
}

Test(java, with_languages_off_a_perf_map_names_compiled_methods)
{
	compile("Shares");
	if (version() < 17)
		cr_skip_test("this Java writes no perf map");
	shell_ok("pitop record --set gfc.languages=false -o run.pitop -- sh -c 'echo $$ >pid; exec "
		 "%s "
		 "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:-Inline -cp classes "
		 "Shares 20000 3000000'; rm /tmp/perf-$(cat pid).map",
		 runtime_tool("java"));
	cr_assert_str_eq(csv_text(report("run.pitop"), "function", "long Shares.large(long, long)",
				  "binary"),
			 "[jit]");
}
