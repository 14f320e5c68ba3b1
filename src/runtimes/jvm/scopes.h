/* A scope is a method at a line, inside the scopes of the methods that it was inlined into. */
#pragma once

#include "runtimes/jvm/blobs.h"
#include "runtimes/jvm/methods.h"

#define JVM_DEEPEST_INLINING 128

struct jvm_scope {
	uint32_t caller; /* NO_ID in the method whose frame it is */
	uint32_t method; /* NO_ID if that could not be read */
	uint32_t line;
};

/* Set `methods` in a zeroed one. Equal scopes have equal ids. */
struct jvm_scopes {
	struct jvm_methods *methods;
	struct intern_pool pool;
	struct map64 of_compiled;    /* by blob and offset */
	struct map64 of_interpreted; /* by method and bytecode */
};

static inline const struct jvm_scope *jvm_scope_get(const struct jvm_scopes *scopes, uint32_t id)
{
	return intern_get(&scopes->pool, id);
}

/* A method that is not inlined, at the bytecode with that offset; with NO_ID, at no line. */
uint32_t jvm_scope_of_method(struct jvm_scopes *scopes, uint32_t method, uint32_t bytecode);

/* The scope of a `jvm_pc` in the blob with that index, or NO_ID if it cannot be read. */
uint32_t jvm_scope_of_pc(struct jvm_scopes *scopes, const struct jvm_blob *blob, uint32_t index,
			 const struct jvm_pc *pc);

/* The innermost scope that holds both, or NO_ID if either is NO_ID. */
uint32_t jvm_scope_around(struct jvm_scopes *scopes, uint32_t one, uint32_t other);

/* Empties it. It can be used again. */
void jvm_scopes_clear(struct jvm_scopes *scopes);
