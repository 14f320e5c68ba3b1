#include "runtimes/plan.h"

#include "base/clock.h"
#include "capture/plans.h"
#include "capture/run.h"

/* The pid of a process that has ended may be another's by now. */
static bool has_its_pid(const struct runtime_instance *self)
{
	return self->host->plans && *self->process->ended == TIME_NEVER;
}

bool runtime_give_plan(struct runtime_instance *self, uint32_t kind, uint32_t version,
		       const void *block, size_t size)
{
	struct capture_label *label = &self->process->plan;
	struct capture_plan plan = capture_plan_make(kind, version, block, size);

	if (!has_its_pid(self) || (label->kind && label->kind != kind))
		return false;
	plan.label.lineage = label->kind ? label->lineage : ++self->host->plans->lineages;
	*label = plan.label;
	capture_plans_set(self->host->plans, self->process->pid, &plan);
	return true;
}

const struct capture_plan *runtime_plan(const struct runtime_instance *self, uint32_t kind)
{
	return has_its_pid(self) && self->process->plan.kind == kind ?
		       capture_plans_find(self->host->plans, self->process->pid) :
		       NULL;
}

void runtime_withdraw_plan(struct runtime_instance *self, uint32_t kind)
{
	if (!runtime_plan(self, kind))
		return;
	self->process->plan = (struct capture_label){ 0 };
	capture_plans_set(self->host->plans, self->process->pid, NULL);
}
