#include "runtimes/perf_map/jit_advice.h"

#include "base/file.h"

#define JAVA_DUMPS_AT_EXIT "-XX:+DumpPerfMapAtExit"

static const char *const remedies[JIT_COMPILER_COUNT] = {
	[JIT_NODE] = "start node with --perf-basic-prof to get the names of JavaScript code",
	[JIT_JAVA] = "run `jcmd PID Compiler.perfmap` while pitop samples to get the names of Java "
		     "code, or start java with -XX:+UnlockDiagnosticVMOptions " JAVA_DUMPS_AT_EXIT
		     " -XX:+PreserveFramePointer",
};

/* By what it has mapped, since both rename their processes and are started by other names. */
static enum jit_compiler compiler_of(const struct runtime_process *process)
{
	vector_for_each(code, &process->space->mappings) {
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

	for (int compiler = 0; compiler < JIT_COMPILER_COUNT; compiler++)
		if (advice->mapless[compiler])
			text_append(&text, "%s%s", text ? "; " : "", remedies[compiler]);
	recorder_fact(recorder, FACT_JIT_NAMES, text ?: "");
}

enum jit_compiler jit_advice_add(struct jit_advice *advice, struct runtime_host *host,
				 const struct runtime_process *process)
{
	enum jit_compiler compiler = compiler_of(process);

	if (compiler == JIT_OTHER)
		return compiler;
	if (!advice->mapless[compiler]++)
		record(advice, host->recorder);
	if (advice->was_told[compiler] ||
	    (*process->command && strstr(*process->command, JAVA_DUMPS_AT_EXIT)))
		return compiler;
	advice->was_told[compiler] = true;
	vector_push(host->messages, text_format("pid %u: %s", process->pid, remedies[compiler]));
	return compiler;
}

void jit_advice_withdraw(struct jit_advice *advice, struct recorder *recorder,
			 enum jit_compiler compiler)
{
	if (compiler != JIT_OTHER && !--advice->mapless[compiler])
		record(advice, recorder);
}
