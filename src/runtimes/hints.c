#include "runtimes/hints.h"

void runtime_hint(struct runtime_instance *self, const char *problem)
{
	if (self->has_hint)
		return;
	self->has_hint = true;
	vector_push(self->host->messages, text_format("pid %u: %s", self->process->pid, problem));
}

void runtime_withdraw_hint(struct runtime_instance *self)
{
	self->has_hint = false;
}
