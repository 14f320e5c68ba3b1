/* The full names of the functions that DWARF describes, spelled as the demanglers spell them. */
#pragma once

#include <elfutils/libdw.h>

#include "base/map64.h"
#include "base/vector.h"

typedef VECTOR(Dwarf_Die) die_vector;

/* An entry does not know its parent, so the children of those searched are kept. Zero it first. */
struct dwarf_names {
	struct map64 family_of_parent;
	VECTOR(die_vector) families;
};

/* Follows a copy or a definition of a function back to where it is declared. */
Dwarf_Die dwarf_names_declaration(Dwarf_Die function);

/* Whether another source file could have another function of the same name. */
bool dwarf_names_is_private(Dwarf_Die function);

/* "helper", "ns::box<int>::get(int) const"; NULL if it has none. The caller frees it. */
char *dwarf_names_function(struct dwarf_names *names, Dwarf_Die function);

void dwarf_names_free(struct dwarf_names *names);
