/* Executes 2,000,000,000 instructions in run_loop(), and next to none besides. */
#include "burn.h"

#define TURNS 20000000

/* With the two that close the loop, a turn is 100. An emulator gets through these quickly. */
#define FILLING ".rept 98; nop; .endr;"

SEPARATE static void run_loop(void)
{
	uint64_t left = TURNS;

#if defined(__aarch64__)
	__asm__ volatile("1:" FILLING "subs %0, %0, #1; b.ne 1b" : "+r"(left) : : "cc");
#else
	__asm__ volatile("1:" FILLING "sub $1, %0; jnz 1b" : "+r"(left) : : "cc");
#endif
}

int main(void)
{
	run_loop();
	return 0;
}
