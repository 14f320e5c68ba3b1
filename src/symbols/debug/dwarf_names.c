#include "symbols/debug/dwarf_names.h"

#include <dwarf.h>

#include "base/text.h"
#include "symbols/names/mangling/demangle.h"

/* DWARF can be made to refer to itself, so one name may look at only so many entries. */
#define MOST_STEPS 200
#define DEEPEST_SCOPE 32
#define MOST_CHILDREN (1 << 20)
#define MOST_REFERENCES 8
#define LONGEST_PIECE 2048

struct speller {
	struct dwarf_names *names;
	char *text;
	int steps;
};

static bool follow(Dwarf_Die *die, int attribute_name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr(die, attribute_name, &attribute), target);
}

Dwarf_Die dwarf_names_declaration(Dwarf_Die function)
{
	for (int step = 0; step < MOST_REFERENCES; step++) {
		Dwarf_Die next;

		if (!follow(&function, DW_AT_abstract_origin, &next) &&
		    !follow(&function, DW_AT_specification, &next))
			break;
		function = next;
	}
	return function;
}

/* In C this attribute holds an assembler label, such as __GI_strlen, which is not wanted. */
static const char *mangled_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(
		dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute) ?:
			dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute));

	/* C++, Rust and D. */
	return name && name[0] == '_' && name[1] && strchr("ZRD", name[1]) ? name : NULL;
}

bool dwarf_names_is_private(Dwarf_Die function)
{
	return !dwarf_hasattr_integrate(&function, DW_AT_external);
}

static const die_vector *children_of(struct dwarf_names *names, Dwarf_Die *parent)
{
	uint32_t index = map64_intern(&names->family_of_parent, (uintptr_t)parent->addr,
				      names->families.count);
	die_vector children = { 0 };
	Dwarf_Die child;

	if (index == names->families.count) {
		for (int end = dwarf_child(parent, &child); !end && children.count < MOST_CHILDREN;
		     end = dwarf_siblingof(&child, &child))
			vector_push(&children, child);
		vector_push(&names->families, children);
	}
	return &names->families.items[index];
}

/* The entry that it lies in; false at the top of its unit. */
static bool find_parent(struct dwarf_names *names, Dwarf_Die *die, Dwarf_Die *parent)
{
	if (!dwarf_diecu(die, parent, NULL, NULL))
		return false;
	for (int depth = 0; depth < DEEPEST_SCOPE; depth++) {
		const die_vector *children = children_of(names, parent);
		size_t after = vector_partition_point(children, it->addr <= die->addr);

		if (!after || children->items[after - 1].addr == die->addr)
			return after && depth;
		*parent = children->items[after - 1];
	}
	return false;
}

static void add(struct speller *speller, const char *piece)
{
	text_append(&speller->text, "%.*s", LONGEST_PIECE, piece);
}

static void spell_function(struct speller *speller, Dwarf_Die function);
static void spell_scoped(struct speller *speller, Dwarf_Die die);

static void spell_scope_of(struct speller *speller, Dwarf_Die die)
{
	Dwarf_Die parent;

	while (speller->steps++ < MOST_STEPS && find_parent(speller->names, &die, &parent)) {
		int tag = dwarf_tag(&parent);

		die = parent;
		if (tag == DW_TAG_lexical_block)
			continue;
		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
			spell_function(speller, parent);
		else
			spell_scoped(speller, parent);
		add(speller, "::");
		return;
	}
}

static bool is_closure(struct dwarf_names *names, Dwarf_Die *type)
{
	const die_vector *members = children_of(names, type);

	vector_for_each(member, members)
		if (text_starts_with(dwarf_diename(member) ?: "", "operator()"))
			return true;
	return false;
}

/* A namespace or a named type. */
static void spell_scoped(struct speller *speller, Dwarf_Die die)
{
	const char *name = dwarf_diename(&die);
	int line;

	spell_scope_of(speller, dwarf_names_declaration(die));
	if (name || dwarf_tag(&die) == DW_TAG_namespace) {
		add(speller, name ?: "(anonymous namespace)");
		return;
	}
	add(speller, is_closure(speller->names, &die) ? "{lambda" : "{unnamed type");
	if (!dwarf_decl_line(&die, &line))
		text_append(&speller->text, " at line %d", line);
	add(speller, "}");
}

static const char *base_type_name(const char *name)
{
	static const char *const spellings[][2] = {
		{ "long int", "long" },
		{ "long unsigned int", "unsigned long" },
		{ "long long int", "long long" },
		{ "long long unsigned int", "unsigned long long" },
		{ "short int", "short" },
		{ "short unsigned int", "unsigned short" },
	};

	array_for_each(spelling, spellings)
		if (!strcmp(name, (*spelling)[0]))
			return (*spelling)[1];
	return name;
}

/* What a tag adds to the type that it refers to; NULL if it is a type in its own right. */
static const char *suffix_of(int tag)
{
	switch (tag) {
	case DW_TAG_typedef:
	case DW_TAG_restrict_type:
		return "";
	case DW_TAG_const_type:
		return " const";
	case DW_TAG_volatile_type:
		return " volatile";
	case DW_TAG_pointer_type:
		return "*";
	case DW_TAG_ptr_to_member_type:
		return " ::*";
	case DW_TAG_reference_type:
		return "&";
	case DW_TAG_rvalue_reference_type:
		return "&&";
	case DW_TAG_array_type:
		return " []";
	case DW_TAG_subroutine_type:
		return " ()";
	default:
		return NULL;
	}
}

/* The type of a parameter, or the one that another type refers to. */
static void spell_type_of(struct speller *speller, Dwarf_Die owner, bool outermost)
{
	Dwarf_Die type;

	if (speller->steps++ > MOST_STEPS || !follow(&owner, DW_AT_type, &type)) {
		add(speller, speller->steps > MOST_STEPS ? "?" : "void");
		return;
	}
	int tag = dwarf_tag(&type);
	const char *suffix = suffix_of(tag);
	/* A parameter's own const is no part of a function's name. */
	bool unseen = outermost && (tag == DW_TAG_const_type || (suffix && !*suffix));

	if (suffix) {
		spell_type_of(speller, type, unseen);
		add(speller, unseen ? "" : suffix);
	} else if (tag == DW_TAG_base_type) {
		add(speller, base_type_name(dwarf_diename(&type) ?: "?"));
	} else {
		spell_scoped(speller, type);
	}
}

static bool points_to_constant(Dwarf_Die parameter)
{
	Dwarf_Die type = parameter;
	bool behind_pointer = false;

	for (int step = 0; step < MOST_REFERENCES && follow(&type, DW_AT_type, &type); step++) {
		if (behind_pointer)
			return dwarf_tag(&type) == DW_TAG_const_type;
		behind_pointer = dwarf_tag(&type) == DW_TAG_pointer_type;
	}
	return false;
}

static void spell_parameters(struct speller *speller, Dwarf_Die *parent, int *count, bool *constant)
{
	Dwarf_Die child;

	for (int end = dwarf_child(parent, &child); !end && speller->steps++ < MOST_STEPS;
	     end = dwarf_siblingof(&child, &child)) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_GNU_formal_parameter_pack) {
			spell_parameters(speller, &child, count, constant);
		} else if (tag == DW_TAG_unspecified_parameters) {
			add(speller, (*count)++ ? ", ..." : "...");
		} else if (tag == DW_TAG_formal_parameter &&
			   dwarf_hasattr(&child, DW_AT_artificial)) {
			*constant |= points_to_constant(child);
		} else if (tag == DW_TAG_formal_parameter) {
			add(speller, (*count)++ ? ", " : "");
			spell_type_of(speller, child, true);
		}
	}
}

/* The units that dwz makes state no language. */
static int language_of(Dwarf_Die *declaration, Dwarf_Die *function)
{
	Dwarf_Die unit;
	int language = dwarf_srclang(dwarf_diecu(declaration, &unit, NULL, NULL));

	return language >= 0 ? language : dwarf_srclang(dwarf_diecu(function, &unit, NULL, NULL));
}

static bool is_c_plus_plus(int language)
{
	/* C++17, C++20 and C++23 have numbers that older headers lack. */
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
	       language == 0x2a || language == 0x2b || language == 0x3a;
}

static bool is_ada(int language)
{
	/* Ada 2005 and 2012 have numbers that older headers lack. */
	return language == DW_LANG_Ada83 || language == DW_LANG_Ada95 || language == 0x2e ||
	       language == 0x2f;
}

/* With -g1 or -gline-tables-only a unit has only functions, and none has its parameters. */
static bool describes_types(struct dwarf_names *names, Dwarf_Die *function)
{
	Dwarf_Die unit;

	if (!dwarf_diecu(function, &unit, NULL, NULL))
		return false;
	const die_vector *entries = children_of(names, &unit);

	vector_for_each(entry, entries) {
		int tag = dwarf_tag(entry);

		if (tag == DW_TAG_base_type || tag == DW_TAG_pointer_type ||
		    tag == DW_TAG_imported_unit)
			return true;
	}
	return false;
}

/* GCC gives no mangled name to a function that is private to its file, so one is put together. */
static void spell_function(struct speller *speller, Dwarf_Die function)
{
	Dwarf_Die declaration = dwarf_names_declaration(function), scope;
	const char *mangled = mangled_name(&function);
	int language = language_of(&declaration, &function), count = 0;
	bool constant = false;

	/* GNAT puts the symbol where other compilers put the plain name. */
	if (mangled || is_ada(language)) {
		AUTO_FREE char *name =
			mangled ? demangle(mangled) : demangle_ada(dwarf_diename(&function) ?: "?");

		text_append(&speller->text, "%s", name);
		return;
	}
	bool scoped = (is_c_plus_plus(language) || language == DW_LANG_Rust) &&
		      find_parent(speller->names, &declaration, &scope);

	if (scoped)
		spell_scope_of(speller, declaration);
	add(speller, dwarf_diename(&function) ?: "?");
	/* A public function at the top with no mangled name is main, or extern "C". */
	if (!is_c_plus_plus(language) || (!scoped && !dwarf_names_is_private(function)))
		return;
	add(speller, "(");
	spell_parameters(speller, &declaration, &count, &constant);
	if (count || constant || describes_types(speller->names, &declaration))
		add(speller, constant ? ") const" : ")");
	else
		speller->text[strlen(speller->text) - 1] = '\0';
}

char *dwarf_names_function(struct dwarf_names *names, Dwarf_Die function)
{
	struct speller speller = { names };

	if (dwarf_diename(&function) || mangled_name(&function))
		spell_function(&speller, function);
	return speller.text;
}

void dwarf_names_free(struct dwarf_names *names)
{
	vector_for_each(family, &names->families)
		vector_free(family);
	vector_free(&names->families);
	map64_free(&names->family_of_parent);
}
