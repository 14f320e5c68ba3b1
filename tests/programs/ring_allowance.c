/*
 * Succeeds if the memory that the kernel lets this user lock for perf's rings is unused. It finds
 * out by mapping, for each CPU, the largest ring that kernel.perf_event_mlock_kb has room for.
 */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
	struct perf_event_attr attributes = { .type = PERF_TYPE_SOFTWARE,
					      .size = sizeof(attributes),
					      .config = PERF_COUNT_SW_DUMMY,
					      .exclude_kernel = 1 };
	FILE *setting = fopen("/proc/sys/kernel/perf_event_mlock_kb", "re");
	long page = sysconf(_SC_PAGESIZE), data = page;
	char kilobytes[32];

	if (!setting || !fgets(kilobytes, sizeof(kilobytes), setting) || fclose(setting) ||
	    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 0, 0 }))
		return 2;
	while (page + 2 * data <= strtol(kilobytes, NULL, 10) * 1024)
		data *= 2;
	for (long cpus = sysconf(_SC_NPROCESSORS_ONLN); cpus; cpus--) {
		int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);

		if (mmap(NULL, page + data, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0) ==
		    MAP_FAILED)
			return 1;
	}
	return 0;
}
