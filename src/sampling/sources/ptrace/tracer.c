#include "sampling/sources/ptrace/tracer.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "sampling/sources/ptrace/refusal.h"
#include "sampling/sources/ptrace/tracing/serve.h"

#define TASKS_BUFFER (8 << 20) /* every mapping of some hundred processes */
#define SAMPLES_BUFFER (16 * MOST_STACK_BYTES)
#define ORDERS_BUFFER (4 << 20) /* as far as the system allows */
#define PLAN_PATIENCE_MS 200
#define LEAVING_PATIENCE_MS 3000

struct error *tracer_new(struct tracer **made)
{
	struct tracer *tracer = memory_new(struct tracer);
	struct tracer_link *link = &tracer->link;

	link->socket = -1;
	struct error *error = channel_open(&link->tasks, TASKS_BUFFER);

	error = error ?: channel_open(&link->samples, SAMPLES_BUFFER);
	error = error ?: channel_open(&link->answers, SAMPLES_BUFFER);
	if (error)
		tracer_free(tracer);
	else
		*made = tracer;
	return error;
}

static struct error *await_attaching(struct tracer *tracer, const struct target *target)
{
	struct attach_result result;

	/* Yama lets no child trace its parent unasked. pitop traces itself to see what works. */
	if (id_vector_contains(&target->processes, getpid()))
		prctl(PR_SET_PTRACER, tracer->pid, 0, 0, 0);
	TRY(tracer_order(tracer, &(struct order){ ORDER_SAMPLE }));
	if (TEMP_FAILURE_RETRY(recv(tracer->link.socket, &result, sizeof(result), 0)) !=
	    sizeof(result))
		return error_new("the tracing process ended at once; a sandbox may forbid ptrace");
	return result.code ? refusal_explain(result.code, result.pid) : NULL;
}

struct error *tracer_start(struct tracer *tracer, const struct target *target)
{
	int sockets[2], room = ORDERS_BUFFER;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return error_system(errno, "cannot start the tracing process");
	int pid = fork(), code = errno;

	if (!pid) {
		tracer->link.socket = sockets[1];
		tracing_serve(&tracer->link, target);
		_exit(0);
	}
	close(sockets[1]);
	if (pid < 0) {
		close(sockets[0]);
		return error_system(code, "cannot start the tracing process");
	}
	setsockopt(sockets[0], SOL_SOCKET, SO_SNDBUF, &room, sizeof(room));
	tracer->pid = pid;
	tracer->link.socket = sockets[0];
	return target ? await_attaching(tracer, target) : NULL;
}

struct error *tracer_order(struct tracer *tracer, const struct order *order)
{
	if (send(tracer->link.socket, order, order_size(order), MSG_DONTWAIT | MSG_NOSIGNAL) >= 0)
		return NULL;
	return error_system(errno, errno == EAGAIN ? "the tracing process is too far behind" :
						     "the tracing process has ended");
}

void tracer_order_plan(struct tracer *tracer, uint32_t pid, const struct capture_plan *plan)
{
	struct order order = { ORDER_PLAN, .question.thread.pid = pid };
	struct pollfd room = { tracer->link.socket, POLLOUT };

	if (plan)
		order.plan = *plan;
	AUTO_ERROR struct error *error = tracer_order(tracer, &order);

	if (error && error->system_code == EAGAIN && poll(&room, 1, PLAN_PATIENCE_MS) > 0)
		error_free(tracer_order(tracer, &order));
}

static bool ends_within(const struct tracer *tracer, int timeout_ms)
{
	struct pollfd news = { tracer->link.socket, POLLIN };

	return TEMP_FAILURE_RETRY(poll(&news, 1, timeout_ms)) > 0 && news.revents & POLLHUP;
}

bool tracer_is_gone(const struct tracer *tracer)
{
	return ends_within(tracer, 0);
}

void tracer_free(struct tracer *tracer)
{
	if (!tracer)
		return;
	if (tracer->pid) {
		shutdown(tracer->link.socket, SHUT_WR);
		/* Never killed: if it stays, that is to give a thread its registers back. */
		if (ends_within(tracer, LEAVING_PATIENCE_MS))
			TEMP_FAILURE_RETRY(waitpid(tracer->pid, NULL, 0));
	}
	file_close(&tracer->link.socket);
	channel_close(&tracer->link.tasks);
	channel_close(&tracer->link.samples);
	channel_close(&tracer->link.answers);
	free(tracer);
}
