/* One function under an old version's short name, its present name, and a private one. */
#include "burn.h"

void implementation(void);

SEPARATE void implementation(void)
{
	burn_ms(1);
}

__asm__(".symver implementation, old@VERSION_1");
__asm__(".symver implementation, present_name@@VERSION_2");
__asm__(".symver implementation, __private@@VERSION_2");
