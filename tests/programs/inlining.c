/*
 * Built with debug information. Tests find its lines by the words in their comments.
 * A round of `nested` takes 200 ms: 100 in inner, 40 in middle, and 20 each in outer, leaf and
 * both. Usage: inlining nested|forever|twins|cold
 */
#include <string.h>

#include "inlining/spin.h"

struct stretch whole_run;

INLINED void inner(void)
{
	SPIN(100); /* inner spins */
}

INLINED void middle(void)
{
	SPIN(40); /* middle spins */
	inner();  /* middle calls */
}

static SEPARATE void leaf(void)
{
	SPIN(20);
}

INLINED void both(int milliseconds)
{
	SPIN(milliseconds);
}

static SEPARATE void outer(void)
{
	SPIN(20); /* outer spins */
	middle(); /* outer calls middle */
	leaf();	  /* outer calls leaf */
	both(10);
}

static SEPARATE void helper(void)
{
	SPIN(80);
}

INLINED void step(void)
{
	SPIN(40);
}

static SEPARATE __attribute__((cold)) void complain(void)
{
	__asm__ volatile("");
}

static SEPARATE void has_cold_part(int unlikely)
{
	SPIN(50);
	if (unlikely) {
		complain();
		SPIN(150);
	}
}

static SEPARATE void begin_measuring(void)
{
	whole_run = stretch_begin();
}

static SEPARATE void end_measuring(void)
{
	stretch_end(whole_run, "main");
	truth_print_usage();
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "nested";

	begin_measuring();
	if (!strcmp(mode, "twins")) {
		helper();
		step();
		from_other_file();
	} else if (!strcmp(mode, "cold")) {
		has_cold_part(1);
	} else {
		do {
			outer();
			both(10);
		} while (!strcmp(mode, "forever"));
	}
	end_measuring();
	return 0;
}
