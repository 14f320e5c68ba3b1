// SPDX-License-Identifier: GPL-2.0
/* Interrupts and softirqs: how often each handler runs, and how long less what interrupts it. */
#include <linux/interrupt.h>
#include <linux/percpu.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "probes.h"
#include "source.h"
#include "tallies.h"

/* A softirq, an interrupt within it, and room for handlers that let further ones in. */
#define DEEPEST_NESTING 4

/* Only its own CPU uses it, with interrupts off. */
struct nesting {
	unsigned int depth;
	struct pitop_tally open[DEEPEST_NESTING];
	u64 since; /* when the innermost began or went on */
};

struct interrupts {
	struct pitop_source source;
	struct nesting __percpu *of_cpu;
};

static void charge_innermost(struct nesting *nesting)
{
	/* This clock can step back a little while it is being adjusted. */
	u64 now = max(ktime_get_mono_fast_ns(), nesting->since);

	if (nesting->depth)
		nesting->open[nesting->depth - 1].time += now - nesting->since;
	nesting->since = now;
}

static void open_handler(struct nesting *nesting, const struct pitop_tally *handler)
{
	/* A softirq interrupts no handler, so any that is still open will never be closed. */
	if (nesting->depth == DEEPEST_NESTING || handler->owner == PITOP_HANDLER_SOFTIRQ)
		nesting->depth = 0;
	nesting->open[nesting->depth++] = *handler;
}

/* Sets its time. Returns false for a handler that began before the session did. */
static bool close_handler(struct nesting *nesting, struct pitop_tally *handler)
{
	const struct pitop_tally *innermost;

	if (!nesting->depth)
		return false;
	innermost = &nesting->open[nesting->depth - 1];
	if (innermost->owner != handler->owner || innermost->number != handler->number)
		return false;
	handler->time = innermost->time;
	nesting->depth--;
	return true;
}

static void pass_edge(struct interrupts *self, struct pitop_tally handler, bool entering)
{
	struct nesting *nesting;
	unsigned long flags;

	/* A line that is delivered as an NMI could come in the middle of all this. */
	if (in_nmi())
		return;
	local_irq_save(flags);
	nesting = this_cpu_ptr(self->of_cpu);
	charge_innermost(nesting);
	if (entering)
		open_handler(nesting, &handler);
	else if (close_handler(nesting, &handler))
		pitop_tables_add(self->source.tables, &handler);
	local_irq_restore(flags);
}

static void enter(struct interrupts *self, u32 kind, u32 number)
{
	pass_edge(self, (struct pitop_tally){ .owner = kind, .number = number }, true);
}

static void leave(struct interrupts *self, u32 kind, u32 number, bool counts)
{
	pass_edge(self, (struct pitop_tally){ .owner = kind, .number = number, .count = counts },
		  false);
}

static void enter_device(void *context, int line, struct irqaction *action)
{
	enter(context, PITOP_HANDLER_DEVICE, line);
}

/* One interrupt on a shared line runs the handlers of all its devices, and counts once. */
static void leave_device(void *context, int line, struct irqaction *action, int result)
{
	leave(context, PITOP_HANDLER_DEVICE, line, !READ_ONCE(action->next));
}

static void enter_softirq(void *context, unsigned int number)
{
	enter(context, PITOP_HANDLER_SOFTIRQ, number);
}

static void leave_softirq(void *context, unsigned int number)
{
	leave(context, PITOP_HANDLER_SOFTIRQ, number, true);
}

/* The processor's own vectors have no line, and so do not pass irq_handler_entry. */
#define DEFINE_VECTOR(name, kind)                           \
	static void enter_##name(void *context, int vector) \
	{                                                   \
		enter(context, kind, 0);                    \
	}                                                   \
	static void leave_##name(void *context, int vector) \
	{                                                   \
		leave(context, kind, 0, true);              \
	}

#ifdef CONFIG_X86_LOCAL_APIC
DEFINE_VECTOR(timer, PITOP_HANDLER_TIMER)
#ifdef CONFIG_SMP
DEFINE_VECTOR(reschedule, PITOP_HANDLER_RESCHEDULE)
DEFINE_VECTOR(function_call, PITOP_HANDLER_FUNCTION_CALL)
#endif
#endif

/* The return first: an entry without its return would stay open, and take others' time. */
static const struct pitop_probe probes[] = {
	{ "irq_handler_exit", leave_device },
	{ "irq_handler_entry", enter_device },
	{ "softirq_exit", leave_softirq },
	{ "softirq_entry", enter_softirq },
#ifdef CONFIG_X86_LOCAL_APIC
	{ "local_timer_exit", leave_timer },
	{ "local_timer_entry", enter_timer },
#ifdef CONFIG_SMP
	{ "reschedule_exit", leave_reschedule },
	{ "reschedule_entry", enter_reschedule },
	{ "call_function_exit", leave_function_call },
	{ "call_function_entry", enter_function_call },
	{ "call_function_single_exit", leave_function_call },
	{ "call_function_single_entry", enter_function_call },
#endif
#endif
};

static void free_interrupts(struct interrupts *self)
{
	free_percpu(self->of_cpu);
	pitop_tables_destroy(self->source.tables);
	kfree(self);
}

static void destroy(struct pitop_source *source)
{
	struct interrupts *self = container_of(source, struct interrupts, source);

	pitop_probes_unregister(probes, ARRAY_SIZE(probes), self);
	free_interrupts(self);
}

struct pitop_source *pitop_interrupts_start(const struct pitop_interrupts *request)
{
	struct interrupts *self;
	int error = -ENOMEM;

	if (!pitop_is_zero(request->reserved))
		return ERR_PTR(-EINVAL);
	self = kzalloc(sizeof(*self), GFP_KERNEL);
	if (!self)
		return ERR_PTR(-ENOMEM);
	self->source.destroy = destroy;
	self->source.tables = pitop_tables_create();
	self->of_cpu = alloc_percpu(struct nesting);
	if (self->source.tables && self->of_cpu)
		error = pitop_probes_register(probes, ARRAY_SIZE(probes), self);
	if (error) {
		free_interrupts(self);
		return ERR_PTR(error);
	}
	return &self->source;
}
