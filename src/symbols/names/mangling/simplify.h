/*
 * C++20 added to mangled names what libiberty cannot read: constraints, the kinds of template
 * parameters, and explicit object parameters. Since Clang 18 and GCC 14 they are also in older
 * code, such as any `enable_if_t<..., int> = 0`. A readable name needs none of them.
 */
#pragma once

/* The same name in the older grammar; NULL if it is not understood, or longer than `longest`. */
char *simplify_mangled_name(const char *name, unsigned int longest);
