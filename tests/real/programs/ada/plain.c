#include <stdint.h>

uint64_t plain__call(uint64_t (*callee)(uint64_t seed));

uint64_t plain__call(uint64_t (*callee)(uint64_t seed))
{
	return callee(1) + 1;
}
