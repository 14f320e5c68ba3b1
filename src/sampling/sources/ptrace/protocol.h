/* What pitop and its tracing process share. */
#pragma once

#include "sampling/sources/ptrace/channel.h"
#include "sampling/sources/ptrace/question.h"

/* As far as a copy of the stack grows by itself. */
#define MOST_STACK_BYTES (1UL << 20)

/* What the tracing process captures for each sample. */
struct sample_content {
	uint32_t measure;
	uint32_t stack_bytes;  /* 0: the executing function only */
	bool stack_may_grow;   /* beyond stack_bytes, to hold all of a stack whose end is known */
	uint64_t task_address; /* or 0 */
};

enum order_kind {
	ORDER_SAMPLE, /* on CPU time, from now on; a period of 0 stops that */
	ORDER_ANSWER, /* a question about a blocked thread */
	ORDER_VISIT,  /* sample the question's thread, without following it */
	ORDER_END_VISITS,
	ORDER_PLAN, /* for the process of the question's thread, from now on */
};

struct order {
	enum order_kind kind;
	struct sample_content content;
	uint64_t period;
	struct blocked_question question;
	struct capture_plan plan; /* of the question's process; not sent if there is none */
};

static inline size_t order_size(const struct order *order)
{
	return order->plan.label.kind ? sizeof(*order) : offsetof(struct order, plan);
}

/*
 * The tracing process's first message on the socket: whether it has attached. The only other is one
 * byte, which says that pitop need not wait for its end, because it stays to complete a call.
 */
struct attach_result {
	int code;     /* 0 or the errno */
	uint32_t pid; /* that was refused */
};

struct tracer_link {
	int socket; /* carries the orders; the tracing process leaves when it closes */
	struct channel tasks, samples, answers;
};
