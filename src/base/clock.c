#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

uint64_t clock_namespace_offset;

/* The first line is "monotonic SECONDS NANOSECONDS". A kernel without namespaces has no file. */
__attribute__((constructor)) static void read_namespace_offset(void)
{
	AUTO_FREE char *offsets = file_read_text("/proc/self/timens_offsets");
	char *rest = offsets ? strchr(offsets, ' ') : NULL;

	if (!rest)
		return;
	uint64_t seconds = (uint64_t)strtoll(rest, &rest, 10);

	clock_namespace_offset = seconds * NS_PER_SECOND + strtoull(rest, NULL, 10);
}

struct timespec clock_absolute_deadline(uint64_t time)
{
	uint64_t now = clock_now(), inside = now + clock_namespace_offset;

	inside += MIN(time - MIN(time, now), TIME_NEVER - inside);
	return (struct timespec){ (time_t)(inside / NS_PER_SECOND),
				  (long)(inside % NS_PER_SECOND) };
}

bool clock_parse_seconds(const char *text, uint64_t *nanoseconds)
{
	char *end;
	double seconds = strtod(text, &end);

	if (end == text || (*end && strcmp(end, "s") != 0) || !(seconds >= 0 && seconds < 1e9))
		return false;
	*nanoseconds = (uint64_t)(seconds * NS_PER_SECOND + 0.5);
	return true;
}
