#include "sampling/proc.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map64.h"
#include "base/text.h"

#define LONGEST_COMMAND 4096
#define KERNEL_THREAD_FLAG 0x00200000 /* PF_KTHREAD */

/* The fields of the stat file, numbered as in proc(5). */
enum stat_field {
	FIELD_PARENT = 4,
	FIELD_FLAGS = 9,
	FIELD_CHILD_FAULTS = 11,
	FIELD_USER_TIME = 14,
	FIELD_SYSTEM_TIME = 15,
	FIELD_NICE = 19,
	FIELD_THREADS = 20,
	FIELD_START_TIME = 22,
	FIELD_REALTIME_PRIORITY = 40,
	FIELD_POLICY = 41,
};

bool proc_read_stat(const char *root, struct task_id task, struct proc_stat *stat)
{
	AUTO_FREE char *text =
		task.tid ? file_read_text("%s/proc/%u/task/%u/stat", root, task.pid, task.tid) :
			   file_read_text("%s/proc/%u/stat", root, task.pid);
	/* The name may hold spaces and brackets of its own. */
	char *open = text ? strchr(text, '(') : NULL, *close = text ? strrchr(text, ')') : NULL;
	int64_t fields[FIELD_POLICY + 1];

	if (!open || close < open || close[1] != ' ' || !close[2])
		return false;
	char *at = close + 3;

	for (int field = FIELD_PARENT; field <= FIELD_POLICY; field++) {
		const char *before = at;

		fields[field] = strtoll(before, &at, 10);
		if (at == before)
			return false;
	}
	*stat = (struct proc_stat){
		.state = close[2],
		.parent = fields[FIELD_PARENT],
		.kernel_thread = fields[FIELD_FLAGS] & KERNEL_THREAD_FLAG,
		.cpu_ticks = (uint64_t)fields[FIELD_USER_TIME] + fields[FIELD_SYSTEM_TIME],
		.has_waited = fields[FIELD_CHILD_FAULTS],
		.start_ticks = fields[FIELD_START_TIME],
		.nice = (int)fields[FIELD_NICE],
		.thread_count = fields[FIELD_THREADS],
		.realtime_priority = fields[FIELD_REALTIME_PRIORITY],
		.policy = fields[FIELD_POLICY],
	};
	*close = '\0';
	text_set(stat->name, sizeof(stat->name), open + 1);
	return true;
}

bool proc_is_alive(uint32_t pid)
{
	struct proc_stat stat;

	/* A main thread that has ended stays a zombie while the others run. */
	return proc_read_stat("", (struct task_id){ pid, pid }, &stat) &&
	       (!strchr("ZX", stat.state) || stat.thread_count > 1);
}

uint32_t proc_process_of(uint32_t tid)
{
	AUTO_FREE char *status = file_read_text("/proc/%u/status", tid);
	const char *line = status ? strstr(status, "\nTgid:") : NULL;

	return line ? strtoul(line + strlen("\nTgid:"), NULL, 10) : 0;
}

char *proc_read_command(uint32_t pid)
{
	AUTO_FREE char *path = text_format("/proc/%u/cmdline", pid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char command[LONGEST_COMMAND];
	ssize_t length = fd < 0 ? 0 : read(fd, command, sizeof(command));

	while (length > 0 && !command[length - 1])
		length--;
	for (ssize_t i = 0; i < length; i++)
		if (!command[i] || command[i] == '\n' || command[i] == '\t')
			command[i] = ' ';
	return length > 0 ? text_format("%.*s", (int)length, command) : NULL;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE PATH" */
static bool parse_mapping(char *line, struct code_mapping *mapping)
{
	*mapping = (struct code_mapping){ .start = strtoull(line, &line, 16) };
	if (*line != '-')
		return false;
	mapping->size = strtoull(line + 1, &line, 16) - mapping->start;
	if (strnlen(line, 5) < 5 || line[3] != 'x')
		return false;
	mapping->file_offset = strtoull(line + 5, &line, 16);
	unsigned int major = strtoul(line, &line, 16);

	if (*line != ':')
		return false;
	mapping->device = makedev(major, strtoul(line + 1, &line, 16));
	mapping->inode = strtoull(line, &line, 10);
	mapping->path = line + strspn(line, " ");
	return true;
}

/* Once the main thread has ended, only the other threads show the process's memory. */
static char *read_maps(uint32_t pid)
{
	AUTO_VECTOR id_vector tids = { 0 };
	char *maps = file_read_text("/proc/%u/maps", pid);

	if (maps && !*maps && file_list_numbers(&tids, "/proc/%u/task", pid) && tids.count > 1) {
		free(maps);
		maps = file_read_text("/proc/%u/task/%u/maps", pid, *vector_last(&tids));
	}
	return maps;
}

bool proc_read_mappings(uint32_t pid, void (*found)(void *context, const struct code_mapping *),
			void *context)
{
	AUTO_FREE char *maps = read_maps(pid);
	struct code_mapping mapping;

	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));)
		if (parse_mapping(line, &mapping))
			found(context, &mapping);
	return maps;
}

void proc_add_descendants(id_vector *pids)
{
	AUTO_VECTOR id_vector all = { 0 }, parents = { 0 };
	AUTO_MAP64 struct map64 chosen = { 0 };
	struct proc_stat stat;

	file_list_numbers(&all, "/proc");
	vector_for_each(pid, &all)
		vector_push(&parents, proc_read_stat("", (struct task_id){ *pid, *pid }, &stat) ?
					      stat.parent :
					      0);
	vector_for_each(pid, pids)
		map64_set(&chosen, *pid, 1);
	for (size_t before = 0; before != pids->count;) {
		before = pids->count;
		for (size_t i = 0; i < parents.count; i++) {
			uint32_t pid = all.items[i];

			if (map64_get(&chosen, parents.items[i]) == NO_ID ||
			    map64_get(&chosen, pid) != NO_ID || pid == (uint32_t)getpid())
				continue;
			map64_set(&chosen, pid, 1);
			vector_push(pids, pid);
		}
	}
}
