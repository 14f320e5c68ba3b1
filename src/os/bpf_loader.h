/*
 * Loads a BPF object so that the kernel itself fits it to the kernel's types (CO-RE). Left to
 * itself, libbpf reads and searches all of the kernel's BTF, which takes 20 ms and 12 MB at each
 * start. Here it writes a loader program, as for a light skeleton, and the kernel runs that.
 */
#pragma once

#include <bpf/libbpf.h>

struct bpf_loaded {
	struct bpf_object *object;	    /* for the owner to open and set up */
	struct bpf_loader_ctx *descriptors; /* of its maps and programs, once it is loaded */
};

/* Returns 0 or a negative errno, as libbpf does. */
int bpf_loaded_load(struct bpf_loaded *self);

/* These return a descriptor, which stays the object's. */
int bpf_loaded_map(const struct bpf_loaded *self, const char *name);
int bpf_loaded_program(const struct bpf_loaded *self, const char *name);

/* Takes a zeroed one too. */
void bpf_loaded_close(struct bpf_loaded *self);
