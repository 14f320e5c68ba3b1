#include "base/text.h"
#include "sampling/perf/backend.h"

struct error *backend_choose(const char *name, const struct backend **backend)
{
	*backend = &perf_backend;
	if (!strcmp(name, "auto") || !strcmp(name, perf_backend.name))
		return NULL;
	if (!strcmp(name, "module") || !strcmp(name, "ptrace"))
		return error_new("this version of pitop has no %s back end; use --backend perf",
				 name);
	return error_usage("no back end \"%s\"; --backend takes auto, module, perf or ptrace",
			   name);
}
