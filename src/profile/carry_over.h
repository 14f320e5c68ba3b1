/*
 * What stays true from one recording of a series to the next: its facts, the samplers' states, and
 * the measures. A zeroed one has seen nothing.
 */
#pragma once

#include "profile/recorder.h"

struct carry_over {
	VECTOR(struct fact_record) facts;
	VECTOR(struct state_record) states;
	VECTOR(bool) is_measuring; /* by measure */
};

/* Call it for every batch that is taken from the recorder. */
void carry_over_note(struct carry_over *carry_over, const struct batch *batch);

/*
 * Empties a recorder whose batch has just been taken, and records all this at time 0. Measures
 * keep their ids. Every other id that it has given out is void.
 */
void carry_over_restart(struct carry_over *carry_over, struct recorder *recorder);

void carry_over_free(struct carry_over *carry_over);
