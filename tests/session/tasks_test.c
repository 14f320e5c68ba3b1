#include <criterion/criterion.h>
#include <dlfcn.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/collector.h"
#include "collect/collector_state.h"
#include "collect/tasks/table.h"
#include "os/memory_map.h"

static struct event pending;

static void show_pending(UNUSED struct tasks *tasks, struct event_sink *sink)
{
	sink->accept(sink, &pending);
}

static bool knows(struct collector *collector, uint64_t address)
{
	struct process *process = tasks_thread(&collector->tasks, getpid(), getpid())->process;

	return address_space_resolve(&process->space, &address);
}

Test(tasks, take_nothing_from_proc_that_an_event_has_yet_to_bring)
{
	uint64_t own_code = (uintptr_t)knows,
		 library_code = (uintptr_t)dlsym(RTLD_DEFAULT, "getppid");
	AUTO_MEMORY_MAP struct memory_map map;
	struct target target = { TARGET_SYSTEM };
	struct collector *collector = collector_new(&target, NULL);

	cr_assert(memory_map_read(&map, getpid()));
	pending = (struct event){ EVENT_MAPPING, getpid(), getpid(), clock_now(),
				  .mapping = memory_map_find(&map, own_code)->mapping };
	collector->tasks.look_ahead = show_pending;
	cr_assert_not(knows(collector, own_code));
	cr_assert(knows(collector, library_code));
	tasks_apply(&collector->tasks, &pending);
	cr_assert(knows(collector, own_code));
	collector_free(collector);
}

Test(tasks, warn_of_the_first_few_files_that_pass_a_limit_and_of_each_other_limit)
{
	struct target target = { TARGET_SYSTEM };
	struct collector *collector = collector_new(&target, NULL);
	const text_list *warnings = &collector->tasks.warnings;

	for (char name[] = "a"; *name <= 'z'; (*name)++)
		tasks_state_limits(&collector->tasks, name, LIMIT_DWARF);
	cr_assert_eq(warnings->count, 4);
	tasks_state_limits(&collector->tasks, "perf-1.map", LIMIT_JIT_MAP);
	cr_assert_eq(warnings->count, 5);
	cr_assert(strstr(warnings->items[4], "perf-1.map (it is over 128 MiB"));
	collector_free(collector);
}

#define MADE_UP_PID 5000000 /* above any that Linux gives out */

/* Process `n` has two threads, of which this is the second. */
static struct task_id second_thread(uint32_t n)
{
	return (struct task_id){ MADE_UP_PID + 2 * n, MADE_UP_PID + 2 * n + 1 };
}

static struct thread *add_process(struct tasks *tasks, uint32_t n)
{
	struct task_id id = second_thread(n);
	struct process *process = task_table_add_process(tasks, id.pid, "job");

	task_table_add_thread(tasks, process, id.pid, "job");
	return task_table_add_thread(tasks, process, id.tid, "worker");
}

Test(tasks, keep_apart_the_threads_of_two_processes_that_have_had_one_number)
{
	struct target target = { TARGET_SYSTEM };
	struct collector *collector = collector_new(&target, NULL);
	struct tasks *tasks = &collector->tasks;
	struct task_id id = second_thread(0), other = { second_thread(1).pid, id.tid };
	struct thread *first = add_process(tasks, 0);
	struct process *second = add_process(tasks, 1)->process;

	cr_assert_null(tasks_find_thread(tasks, other));
	struct thread *later = task_table_add_thread(tasks, second, id.tid, "later");

	cr_assert_eq(tasks_find_thread(tasks, other), later);
	cr_assert_eq(tasks_find_thread(tasks, id), first);
	/* After an exec the pid is the same, but the program's threads are gone. */
	task_table_add_process(tasks, id.pid, "next");
	cr_assert_null(tasks_find_thread(tasks, id));
	collector_free(collector);
}

Test(tasks, that_ended_are_forgotten_and_leave_their_numbers_to_those_that_took_them)
{
	struct target target = { TARGET_SYSTEM };
	struct collector *collector = collector_new(&target, NULL);
	struct tasks *tasks = &collector->tasks;
	struct thread *running[30];

	tasks->next_binary_sweep = TIME_NEVER; /* then /proc is not asked whether they live */
	for (uint32_t n = 0; n < ARRAY_SIZE(running); n++)
		running[n] = add_process(tasks, n);
	for (uint32_t n = 0; n < ARRAY_SIZE(running); n++) {
		if (n % 3 == 2)
			continue;
		task_table_end_process(tasks, running[n]->process);
		running[n] = n % 3 ? add_process(tasks, n) : NULL;
	}
	tasks_tend(tasks, 10 * NS_PER_SECOND);
	for (uint32_t n = 0; n < ARRAY_SIZE(running); n++)
		cr_assert_eq(tasks_find_thread(tasks, second_thread(n)), running[n]);
	cr_assert(tasks->processes.count == 20 && tasks->by_pid.count == 20);
	cr_assert(tasks->threads.count == 40 && tasks->by_tid.count == 40);
	collector_free(collector);
}

static void free_nothing(UNUSED struct recorded_system *system)
{
}

/* They are as of a file, so /proc is not asked whether they live. */
Test(tasks, that_ended_among_thousands_are_forgotten_once_there_are_more_or_after_a_while)
{
	struct target target = { TARGET_SYSTEM };
	struct collector *collector =
		collector_new(&target, &(struct recorded_system){ .free_binaries = free_nothing });
	struct tasks *tasks = &collector->tasks;

	for (uint32_t n = 0; n < 2000; n++)
		add_process(tasks, n);
	tasks_tend(tasks, NS_PER_SECOND);
	task_table_end_process(tasks, tasks_find_thread(tasks, second_thread(0))->process);
	for (uint32_t n = 2000; n < 2100; n++)
		add_process(tasks, n);
	tasks_tend(tasks, 5 * NS_PER_SECOND);
	cr_assert_null(tasks_find_thread(tasks, second_thread(0)));
	task_table_end_process(tasks, tasks_find_thread(tasks, second_thread(1))->process);
	tasks_tend(tasks, 21 * NS_PER_SECOND);
	cr_assert_null(tasks_find_thread(tasks, second_thread(1)));
	cr_assert_eq(tasks->threads.count, 2 * 2098);
	collector_free(collector);
}
