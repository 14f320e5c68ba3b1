/* The blobs of the code cache: compiled methods, which HotSpot calls nmethods, and stubs. */
#pragma once

#include "base/intern.h"
#include "runtimes/jvm/hotspot.h"

enum jvm_blob_kind {
	JVM_BLOB_METHOD,    /* a compiled method, or the wrapper of a native one */
	JVM_BLOB_ADAPTER,   /* leads from a call to its callee, and has no frame */
	JVM_BLOB_INTRINSIC, /* hand-written routines, such as arraycopy and AES */
	JVM_BLOB_THAW,	    /* brings a virtual thread's frames back from the heap */
	JVM_BLOB_STUB,
};

/* What stays the same for as long as a blob lives. A compile id is never used again. */
struct jvm_blob_identity {
	uint64_t start, name, method;
	uint32_t size, compile_id;
};

/* An address of a compiled method for which the compiler has kept the scope. */
struct jvm_pc {
	uint32_t offset; /* from `code` */
	uint32_t scope;	 /* an offset from `scopes`, or 0 */
};

struct jvm_blob {
	struct jvm_blob_identity identity;
	enum jvm_blob_kind kind;
	const char *name;
	uint64_t code;
	uint64_t frame_complete; /* the end of its prologue, or 0 */
	uint32_t frame_size;	 /* in bytes, with the return address; 0 if it varies */
	bool is_gone;
	uint64_t sure_from; /* earlier samples may have run other code at its addresses */
	uint64_t found;	    /* when it was first read */
	uint64_t checked;   /* when it was last seen to be there */

	/* Of a compiled method. */
	uint64_t scopes, metadata, deopt_handlers[2];
	int32_t original_pc; /* where a deoptimised frame keeps its return address */
	uint32_t first_pc, pc_count;
};

/* Set `vm` in a zeroed one. */
struct jvm_blobs {
	struct hotspot *vm;
	VECTOR(struct jvm_blob) blobs;
	id_vector in_order; /* of address, without those that are gone */
	VECTOR(struct jvm_pc) pcs;
	struct intern_pool names;
};

/* The index of the blob that has the address now, or had it when the JVM ended; or NO_ID. */
uint32_t jvm_blob_at(struct jvm_blobs *blobs, uint64_t address);

/* Whether the blob was still there at the time of the sample. */
bool jvm_blob_has_lasted(struct jvm_blobs *blobs, uint32_t index);

/* Whether it is still there now, so that what was just read of it is its own. */
bool jvm_blob_check(struct jvm_blobs *blobs, uint32_t index);

/* The first address with a scope that is not below this one, or NULL. */
const struct jvm_pc *jvm_blob_next_pc(const struct jvm_blobs *blobs, const struct jvm_blob *blob,
				      uint64_t address);

/* Empties it. It can be used again. */
void jvm_blobs_clear(struct jvm_blobs *blobs);
