#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

bool clock_parse_seconds(const char *text, uint64_t *nanoseconds)
{
	char *end;
	double seconds = strtod(text, &end);

	if (end == text || (*end && strcmp(end, "s") != 0) || !(seconds >= 0 && seconds < 1e9))
		return false;
	*nanoseconds = (uint64_t)(seconds * NS_PER_SECOND + 0.5);
	return true;
}
