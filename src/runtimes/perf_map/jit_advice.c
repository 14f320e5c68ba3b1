#include "runtimes/perf_map/jit_advice.h"

#include "base/file.h"

#define JAVA_DUMPS_AT_EXIT "-XX:+DumpPerfMapAtExit"

static const char *const remedies[JIT_RUNTIME_COUNT] = {
	[JIT_NODE] = "start node with --perf-basic-prof to get the names of JavaScript code",
	[JIT_JAVA] = "run `jcmd PID Compiler.perfmap` while pitop samples to get the names of Java "
		     "code, or start java with -XX:+UnlockDiagnosticVMOptions " JAVA_DUMPS_AT_EXIT
		     " -XX:+PreserveFramePointer",
};

/* By what it has mapped, since both rename their processes and are started by other names. */
static enum jit_runtime runtime_of(const struct process *process)
{
	vector_for_each(code, &process->space.mappings) {
		const char *name = file_base_name(code->binary->path);

		if (!strcmp(name, "libjvm.so"))
			return JIT_JAVA;
		if (!strcmp(name, "node") || !strcmp(name, "nodejs") ||
		    text_starts_with(name, "libnode.so"))
			return JIT_NODE;
	}
	return JIT_OTHER;
}

static void record(const struct jit_advice *advice, struct recorder *recorder)
{
	AUTO_FREE char *text = NULL;

	for (int runtime = 0; runtime < JIT_RUNTIME_COUNT; runtime++)
		if (advice->mapless[runtime])
			text_append(&text, "%s%s", text ? "; " : "", remedies[runtime]);
	recorder_fact(recorder, "jit_names", text ?: "");
}

enum jit_runtime jit_advice_add(struct jit_advice *advice, struct recorder *recorder,
				const struct process *process)
{
	enum jit_runtime runtime = runtime_of(process);

	if (runtime == JIT_OTHER)
		return runtime;
	if (!advice->mapless[runtime]++)
		record(advice, recorder);
	if (advice->was_told[runtime] ||
	    (process->command && strstr(process->command, JAVA_DUMPS_AT_EXIT)))
		return runtime;
	advice->was_told[runtime] = true;
	vector_push(&advice->news, text_format("pid %u: %s", process->pid, remedies[runtime]));
	return runtime;
}

void jit_advice_withdraw(struct jit_advice *advice, struct recorder *recorder,
			 enum jit_runtime runtime)
{
	if (runtime != JIT_OTHER && !--advice->mapless[runtime])
		record(advice, recorder);
}
