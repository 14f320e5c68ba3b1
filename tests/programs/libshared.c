/* The shared library of `shares`. */
#include "burn.h"

void library_work(int milliseconds);

SEPARATE void library_work(int milliseconds)
{
	burn_ms(milliseconds);
}
