/* Functions with the same names as two of inlining.c's. */
#include "spin.h"

static SEPARATE void helper(void)
{
	SPIN(60);
}

INLINED void step(void)
{
	SPIN(20);
}

void from_other_file(void)
{
	helper();
	step();
}
