/* What is done when a tracee stops: take what was wanted of it, mend its call, and let it go on. */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "sampling/sources/ptrace/tracing/tracing.h"

#define CALL_STOP (SIGTRAP | 0x80)
/* More CPU time than being woken and stopped takes. */
#define WAKING_COST (200 * NS_PER_US)

void stops_capture(struct tracing *tracing, const struct stop *stop,
		   const struct sample_content *content, const struct capture_plan *plan,
		   struct sample_event *sample)
{
	struct tracee *tracee = stop->tracee;

	tracee->thread_pointer =
		processor_thread_pointer(tracee->id.tid, &stop->state) ?: tracee->thread_pointer;
	struct stack_ends ends = { tracee->process ? tracee->process->stack_start : 0,
				   tracee->thread_pointer };

	sample->user = processor_registers(&stop->state, &sample->registers);
	capture_stack(&tracing->capture, content, tracee->id, ends, sample);
	if (!plan->label.kind)
		return;
	tracee->own_tid = tracee->own_tid ?: proc_own_tid(tracee->id.tid);
	planned_read(
		&tracing->capture.planned, plan,
		(struct planned_thread){ tracee->id.tid, tracee->own_tid, tracee->thread_pointer },
		sample);
}

/* When the call that this stop has cut short began, as far as is known. Never too early. */
static uint64_t start_of_call(struct tracee *tracee)
{
	const struct run_counts *now = &tracee->counts, *then = &tracee->asleep_counts;

	if (tracee->asleep_since && tracee_read_counts(tracee) &&
	    now->arrivals == then->arrivals + 1 && now->cpu_time - then->cpu_time < WAKING_COST)
		return tracee->asleep_since;
	return clock_now();
}

static bool has_handler(struct task_id thread, int signal)
{
	return proc_status_number(thread.tid, "SigCgt", 16) >> (signal - 1) & 1;
}

/*
 * `signal` is about to be delivered, or 0. One with a handler cuts a call short for any process.
 * Any other does so only because the process is traced.
 */
static void mend(struct stop *stop, int signal)
{
	struct tracee *tracee = stop->tracee;
	struct mending *mending = &tracee->mending;

	if (signal && mending_minds_handler(mending, &stop->call) &&
	    has_handler(tracee->id, signal))
		mending_give_way(mending, tracee->id, true);
	else if (!mending->phase && mending_may_be_needed(&stop->call))
		mending_begin(mending, tracee->id, &stop->state, stop->call, start_of_call(tracee));
}

/* At the stops on entering and leaving a call. */
static void sample_mended_call(struct tracing *tracing, struct tracee *tracee)
{
	if (tracee->mending.phase == MENDING_IN_CALL)
		samples_take_in_call(tracing, tracee);
	else if (tracee->mending.phase && tracee_read_counts(tracee))
		tracee->drawn_until = tracee->counts.cpu_time;
}

/* When no call is being mended. */
static bool stays_attached(const struct tracing *tracing, const struct tracee *tracee)
{
	if (!tracee->process)
		return false;
	if (tracee->mending.stray_signal)
		return true;
	return !tracing->leaving &&
	       (!tracing->only_visits || mending_follows_calls(&tracee->mending));
}

static void resume(struct tracing *tracing, struct tracee *tracee, int signal, bool group_stopped)
{
	uint32_t tid = tracee->id.tid;

	tracee->asleep_since = 0;
	mending_release_signals(&tracee->mending, tracee->id);
	if (tracee->mending.phase) {
		tracing->next_deadline = MIN(tracing->next_deadline, tracee->mending.deadline);
		ptrace(PTRACE_SYSCALL, tid, 0, signal);
	} else if (stays_attached(tracing, tracee)) {
		int request =
			mending_follows_calls(&tracee->mending) ? PTRACE_SYSCALL : PTRACE_CONT;

		ptrace(group_stopped ? PTRACE_LISTEN : request, tid, 0, signal);
	} else if (!ptrace(PTRACE_DETACH, tid, 0, signal)) {
		tracee->is_detached = true;
		if (!tracing->only_visits)
			tracees_remove(tracing, tracee);
	}
}

static uint32_t event_message(uint32_t tid)
{
	unsigned long message = 0;

	ptrace(PTRACE_GETEVENTMSG, tid, 0, &message);
	return message;
}

static void handle_stop(struct tracing *tracing, struct tracee *tracee, int status)
{
	int event = status >> 8, signal = status & 0xff;
	bool group_stopped = event == PTRACE_EVENT_STOP && signal != SIGTRAP;
	int delivered =
		event || signal == CALL_STOP ? 0 : mending_filter_signal(&tracee->mending, signal);
	bool interrupted = tracee->interrupted;
	uint32_t tid = tracee->id.tid;
	struct stop stop = { tracee };

	/* Any stop takes the place of the one that was asked for. */
	tracee->interrupted = false;
	tracee->explained_switches++;
	if (event == PTRACE_EVENT_EXEC)
		tracees_exec(tracing, tracee, event_message(tid));
	if (!processor_read(tid, &stop.state)) {
		resume(tracing, tracee, delivered, group_stopped);
		return;
	}
	stop.call = processor_call(tid, &stop.state);
	if (tracee->attempt.under_way)
		samples_take(tracing, &stop);
	if (tracee->questioned)
		questions_answer(tracing, tracee, &stop);
	if (event == PTRACE_EVENT_CLONE || event == PTRACE_EVENT_FORK ||
	    event == PTRACE_EVENT_VFORK) {
		uint32_t child = event_message(tid);

		if (child && !tracees_find(tracing, child))
			tracees_adopt(tracing, child, tracee);
	} else if (signal == CALL_STOP) {
		sample_mended_call(tracing, tracee);
		if (mending_pass_call(&tracee->mending, tracee->id, &stop.state, interrupted))
			mend(&stop, 0);
	} else if (group_stopped) {
		mending_give_way(&tracee->mending, tracee->id, false);
	} else if (event != PTRACE_EVENT_EXEC) {
		mend(&stop, delivered);
		if (delivered)
			mending_hold_signal(&tracee->mending, tracee->id, delivered);
	}
	/*
	 * It goes on at the first instruction of its handler. Unless it is seen to have run since,
	 * a tick must not take its wait for a CPU there for work.
	 */
	if (delivered && tracee_read_counts(tracee)) {
		tracee->active_at = tracing->woke;
		tracee->cold = false;
	}
	resume(tracing, tracee, delivered, group_stopped);
}

/*
 * The report is looked at without being taken. So an ended thread's CPU time can still be read, and
 * a signal is not lost if this process is killed while it holds one.
 */
bool stops_handle_next(struct tracing *tracing)
{
	siginfo_t report = { 0 };

	if (waitid(P_ALL, 0, &report, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) ||
	    !report.si_pid)
		return false;
	uint32_t tid = report.si_pid;
	struct tracee *tracee = tracees_find(tracing, tid);

	if (report.si_code != CLD_TRAPPED) {
		if (tracee)
			tracees_remove(tracing, tracee);
		/* Only now does its parent hear of it. */
		waitid(P_PID, tid, &report, WEXITED | WNOHANG | __WALL);
		return true;
	}
	/* After an exec that changed a thread's number, it obeys only once this has been taken. */
	bool is_exec = report.si_status >> 8 == PTRACE_EVENT_EXEC;

	if (is_exec)
		waitid(P_PID, tid, &(siginfo_t){ 0 }, WSTOPPED | WNOHANG | __WALL);
	if (is_exec && tracing->only_visits) {
		visits_end_at_exec(tracing, event_message(tid), tid);
		tracee = NULL;
	} else if (!tracee && !tracing->only_visits) {
		tracee = tracees_adopt(tracing, tid, NULL);
	}
	if (tracee)
		handle_stop(tracing, tracee, report.si_status);
	else
		ptrace(PTRACE_DETACH, tid, 0, 0);
	return true;
}

void stops_enforce_deadlines(struct tracing *tracing)
{
	tracing->next_deadline = TIME_NEVER;
	vector_for_each(tracee, &tracing->tracees) {
		const struct mending *mending = &(*tracee)->mending;

		if (mending->phase != MENDING_IN_CALL)
			continue;
		if (mending->deadline <= tracing->woke)
			tracee_interrupt(*tracee);
		else
			tracing->next_deadline = MIN(tracing->next_deadline, mending->deadline);
	}
}
