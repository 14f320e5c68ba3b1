/* Has the symbols by which CPython is known, but is a version of the future. */
#include "burn.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CPython's
const unsigned long Py_Version = 0x036300f0;
char _PyRuntime[4096];

void _PyEval_EvalFrameDefault(void);

SEPARATE void _PyEval_EvalFrameDefault(void)
{
	burn_ms(300);
}
// NOLINTEND(bugprone-reserved-identifier)

int main(void)
{
	_PyEval_EvalFrameDefault();
	return 0;
}
