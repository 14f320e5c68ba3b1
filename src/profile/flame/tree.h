/*
 * The samples of a selection as a tree of frames, from the roots of their stacks or from the
 * leaves. A frame's children are worked out when they are first asked for, so beyond one pass
 * over the samples, the cost goes by what is looked at.
 */
#pragma once

#include "profile/query/selection.h"

/* The frame above all stacks. Its function is NO_ID. */
#define FLAME_ROOT 0

enum flame_direction {
	FLAME_FROM_ROOTS,
	FLAME_FROM_LEAVES
};

/* From the roots: a node of the call tree. The root is first; children are those with weight. */
struct flame_node {
	struct amount total;
	uint32_t call;
	uint32_t parent, first_child, next_sibling;
};

/*
 * Samples on their way through the frames. From the leaves, they are those of a stack, and `at` is
 * its first function that is in no frame yet. From the roots, they are those of a flame_node, and
 * `at.call` is that one of its calls which the frame stands for.
 */
struct flame_stack {
	struct amount amount;
	uint32_t id;
	struct call_node at;
} __attribute__((packed, aligned(4)));

struct flame_range {
	uint32_t first, end;
};

struct flame_frame {
	uint32_t function, parent, depth;
	struct flame_range stacks;
	struct flame_range children; /* see flame_children() */
	struct amount total;
	uint64_t offset; /* the weight to its left */
	uint64_t key;	 /* a hash of its path, which is the same in the next tree */
};

/* Frames are indexes into `frames`. Make the tree again when the profile has changed. */
struct flame_tree {
	const struct profile *profile;
	enum flame_direction direction;
	VECTOR(struct flame_frame) frames;

	VECTOR(struct flame_stack) stacks;
	VECTOR(struct flame_node) nodes;

	/* These are scratch. */
	VECTOR(struct flame_stack) spare_stacks;
	id_vector place_of_stack; /* in `stacks`, and later in `nodes` */
	id_vector group_of_stack, group_of_function;
};

/* Fills a zeroed tree, or replaces an earlier one. */
void flame_tree_make(struct flame_tree *tree, const struct selection *selection,
		     const struct filter *filter, enum flame_direction direction);
void flame_tree_free(struct flame_tree *tree);

/* The pointer lasts until the children of another frame are asked for. */
static inline const struct flame_frame *flame_frame(const struct flame_tree *tree, uint32_t frame)
{
	return &tree->frames.items[frame];
}

/* The largest is first. */
struct flame_range flame_children(struct flame_tree *tree, uint32_t frame);

/* The weight of the samples that were executing in the frame itself. */
uint64_t flame_self(struct flame_tree *tree, uint32_t frame);

/* Whether the frame is the other one, or lies under it. */
bool flame_is_within(const struct flame_tree *tree, uint32_t frame, uint32_t other);

/* A path is the functions that lead to a frame. It finds the frame again in the next tree. */
void flame_path_of(const struct flame_tree *tree, uint32_t frame, id_vector *path);

/* The last frame of the path that the tree has, among its first `depth`. */
uint32_t flame_follow(struct flame_tree *tree, const id_vector *path, size_t depth);
