/*
 * Names for the kernel of an imported file. They come from the running kernel or from perf's cache,
 * only where the build id is the recorded one, and are moved to where the code lay then.
 */
#pragma once

#include "base/machine.h"
#include "base/text.h"
#include "symbols/address_space.h"
#include "symbols/names/kernel_names.h"

/* A module, or a function that the kernel generated. */
struct kernel_part {
	struct binary *place; /* holds its name; its label is the part's index */
	uint64_t start;
	char *build_id;
	bool is_module, looked_for;
	uint64_t start_now; /* where the same module is loaded, or 0 */
};

/* Set `root` in a zeroed one. It stands before /proc and /sys: "" but for tests. */
struct recorded_kernel {
	const char *root;
	char *build_id, *anchor; /* the latter is a symbol that lay at `anchor_address` */
	uint64_t anchor_address;
	VECTOR(struct kernel_part) parts;
	struct address_space space;

	bool loaded, is_running;
	struct kernel_symbols symbols;
	uint64_t shift;		  /* from a recorded address to one in `symbols` */
	const char *why_nameless; /* once a name was asked for */
	bool has_nameless_modules;
};

/* Takes in a mapping with PERF_DATA_KERNEL_PID. */
void recorded_kernel_map(struct recorded_kernel *kernel, const struct code_mapping *mapping);

struct kernel_name recorded_kernel_name(struct recorded_kernel *kernel, uint64_t address);

/* Says why names that were asked for are lacking. */
void recorded_kernel_explain(const struct recorded_kernel *kernel, text_list *warnings);

void recorded_kernel_free(struct recorded_kernel *kernel);
