/*
 * Built twice, with WORK as alpha_work and as omega_work, and each both as a program and as a
 * library. The twins have the same size and addresses, so taking one for the other gives a
 * plausible name that is wrong.
 *
 * Usage: twin STEP...
 */
#include "steps.h"

#ifndef WORK
#define WORK alpha_work
#endif

#define QUOTED(word) #word
#define NAME_OF(macro) QUOTED(macro)

void WORK(int milliseconds);
void twin_entry(int milliseconds);

/* A section of its own, which a linker can be told to put in a segment of its own. */
SEPARATE __attribute__((section(".far"))) void WORK(int milliseconds)
{
	burn_ms(milliseconds);
}

SEPARATE void twin_entry(int milliseconds)
{
	struct stretch stretch = stretch_begin();

	WORK(milliseconds);
	stretch_end(stretch, NAME_OF(WORK));
}

int main(UNUSED_ARGUMENT int argc, char **argv)
{
	steps_begin();
	for (argv++; *argv;)
		argv = steps_take(argv, twin_entry);
	return 0;
}
