/* Turns a symbol's name into the one that its author wrote. */
#pragma once

/* Demangles C++ and Rust, and drops a symbol's version and unique suffixes. The caller frees it. */
char *demangle(const char *symbol);
