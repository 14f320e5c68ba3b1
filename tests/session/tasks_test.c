#include <criterion/criterion.h>
#include <dlfcn.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/collector.h"
#include "collect/collector_state.h"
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
