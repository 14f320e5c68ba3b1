/* The shared library of `shares`. */
#include "truth.h"

void library_work(int milliseconds);

SEPARATE void library_work(int milliseconds)
{
	stretch_burn_ms("library_work", milliseconds);
}
