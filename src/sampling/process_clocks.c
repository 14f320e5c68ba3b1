#include "sampling/process_clocks.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/map64.h"

/* The scheduler's count of a running thread is as old as the last tick. */
#define LONGEST_TICK (10 * NS_PER_MS)

static bool read_clock(uint32_t pid, uint64_t *cpu_time)
{
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid((pid_t)pid, &clock) || clock_gettime(clock, &time))
		return false;
	*cpu_time = clock_nanoseconds(time);
	return true;
}

uint64_t process_clocks_advance(struct process_clocks *clocks, const id_vector *pids)
{
	AUTO_MAP64 struct map64 places = { 0 };
	typeof(clocks->known) before = clocks->known;
	uint64_t used = 0;

	clocks->known = (typeof(before)){ 0 };
	vector_for_each(pid, pids) {
		struct process_clock clock = { *pid };

		if (!read_clock(*pid, &clock.cpu_time))
			continue;
		map64_set(&places, *pid, clocks->known.count);
		vector_push(&clocks->known, clock);
	}
	vector_for_each(old, &before) {
		uint32_t place = map64_get(&places, old->pid);
		uint64_t now = 0;

		/* One that has ended can be read until its parent waits for it. */
		if (place < clocks->known.count)
			now = clocks->known.items[place].cpu_time;
		else
			read_clock(old->pid, &now);
		used += now - MIN(old->cpu_time, now);
	}
	vector_free(&before);
	return used;
}

/* The larger of the two would count again each tick that the scheduler catches up. */
uint64_t process_clocks_reconcile(struct process_clocks *clocks, uint64_t by_scheduler,
				  uint64_t by_perf)
{
	uint64_t expected = by_perf + clocks->behind;
	uint64_t most_behind = LONGEST_TICK * MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);

	clocks->behind = MIN(expected - MIN(by_scheduler, expected), most_behind);
	return by_perf + by_scheduler - MIN(expected, by_scheduler);
}

void process_clocks_free(struct process_clocks *clocks)
{
	vector_free(&clocks->known);
}
