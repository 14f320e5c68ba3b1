/* The frames of a flame tree whose function has a text in its name, in any letter case. */
#pragma once

#include "profile/flame/tree.h"

struct flame_matches {
	char *text;
	uint64_t weight;      /* of the samples with a match on their stack, each once */
	VECTOR(uint8_t) fits; /* by function: how well its name fits, 0 for not at all */
	/* By call: how many functions lead from it to the outermost match in its frame, or 0. */
	VECTOR(uint8_t) reach_in_frame;
	VECTOR(uint16_t) reach; /* from the leaves: the same by stack, for all of it */
	VECTOR(uint64_t) below; /* from the roots, by flame_node: what meets a match under it */
	uint8_t least;		/* the fit that those take for a match */
};

/* Fills zeroed matches, or replaces earlier ones. They last as long as the tree's frames. */
void flame_matches_find(struct flame_matches *matches, const struct flame_tree *tree,
			const char *text);
void flame_matches_free(struct flame_matches *matches);

bool flame_matches_has(const struct flame_matches *matches, const struct flame_tree *tree,
		       uint32_t frame);

/* The weight of the frame's samples that meet a match at it or under it. */
uint64_t flame_matches_under(const struct flame_matches *matches, const struct flame_tree *tree,
			     uint32_t frame);

/*
 * Goes the weightiest way from a frame to a whole name, else to the start of one, else to any
 * match. NO_ID if there is none.
 */
uint32_t flame_matches_best(struct flame_matches *matches, struct flame_tree *tree, uint32_t from);

/* The match after or before a frame, in the order of the tree and round again; or NO_ID. */
uint32_t flame_matches_next(const struct flame_matches *matches, struct flame_tree *tree,
			    uint32_t frame, bool forward);
