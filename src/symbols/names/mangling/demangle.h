/* Turns a symbol's name into the one that its author wrote. */
#pragma once

/* Demangles C++ and Rust, and drops a symbol version. The caller frees the result. */
char *demangle(const char *symbol);
