/* Demangles D's symbols with libiberty, within a limit on the work that one symbol can cause. */
#pragma once

/* NULL if the symbol is not D's, or is too much work. The caller frees it. */
char *dlang_name(const char *symbol);
