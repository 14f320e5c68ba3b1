/* Burns 600 ms under a frame that is larger than any copy of the stack that the kernel makes. */
#include "burn.h"

SEPARATE static void under_large_frame(void)
{
	volatile char room[256 << 10];

	room[0] = 0;
	burn_ms(600);
	room[sizeof(room) - 1] = room[0];
}

int main(void)
{
	under_large_frame();
	return 0;
}
