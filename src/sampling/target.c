#include "sampling/target.h"

#include <ctype.h>

#include "base/file.h"
#include "base/memory.h"
#include "os/proc.h"

void target_catch_up(const struct target *target)
{
	if (target->catch_up && target->kind != TARGET_SYSTEM && !target->held)
		target->catch_up(target);
}

void target_list_processes(const struct target *target, const char *root, id_vector *pids)
{
	if (target->kind == TARGET_SYSTEM)
		file_list_numbers(pids, "%s/proc", root);
	vector_append(pids, target->processes.items, target->processes.count);
}

void target_list_threads(const struct target *target, const char *root, task_vector *threads)
{
	AUTO_VECTOR id_vector pids = { 0 }, tids = { 0 };

	target_list_processes(target, root, &pids);
	vector_for_each(pid, &pids) {
		tids.count = 0;
		file_list_numbers(&tids, "%s/proc/%u/task", root, *pid);
		vector_for_each(tid, &tids)
			vector_push(threads, (struct task_id){ *pid, *tid });
	}
}

bool target_allows_cpu_timers(const struct target *target)
{
	AUTO_FREE char *isolated = file_read_text("/sys/devices/system/cpu/isolated");
	AUTO_FREE char *tickless = file_read_text("/sys/devices/system/cpu/nohz_full");

	return target->kind == TARGET_SYSTEM ||
	       !((isolated && isdigit(*isolated)) || (tickless && isdigit(*tickless)));
}

bool target_is_alive(const struct target *target)
{
	vector_for_each(pid, &target->processes)
		if (proc_is_alive(*pid))
			return true;
	return target->kind == TARGET_SYSTEM;
}
