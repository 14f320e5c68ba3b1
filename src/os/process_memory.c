#include "os/process_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/file.h"

struct process_memory process_memory_open(uint32_t tid)
{
	AUTO_FREE char *path = text_format("/proc/%u/mem", tid);

	return (struct process_memory){ open(path, O_RDONLY | O_CLOEXEC) };
}

size_t process_memory_read(const struct process_memory *memory, uint64_t address, void *bytes,
			   size_t size)
{
	ssize_t got = memory->fd < 0 ? 0 : pread(memory->fd, bytes, size, (off_t)address);

	return MAX(got, 0);
}

void process_memory_close(struct process_memory *memory)
{
	file_close(&memory->fd);
}

size_t process_memory_read_once(uint32_t tid, uint64_t address, void *bytes, size_t size)
{
	ssize_t got = process_vm_readv((pid_t)tid, &(struct iovec){ bytes, size }, 1,
				       &(struct iovec){ (void *)address, size }, 1, 0);

	if (got >= 0 || (errno != EPERM && errno != ENOSYS))
		return MAX(got, 0);
	/* Some containers allow ptrace, and deny that call. */
	CLEANUP(process_memory_close) struct process_memory memory = process_memory_open(tid);

	return process_memory_read(&memory, address, bytes, size);
}
