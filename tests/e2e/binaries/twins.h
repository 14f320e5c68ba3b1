/* Records the programs of tests/programs/twins/ in each of the ways that a user can. */
#pragma once

#include "support/report.h"

enum way {
	WAY_COMMAND = 1,
	WAY_ATTACHED = 2,
	WAY_SYSTEM = 4,
	WAY_EVERY = 7,
};

/*
 * Its commands run in a folder that has the twins, `loader` and pitop, and is fresh for each way.
 */
struct scene {
	enum way ways;
	bool root_only;	     /* else, where the tests run as root, also as an ordinary user */
	const char *prepare; /* may be NULL */
	const char *around;  /* goes before pitop's command line; may be NULL */
	const char *options; /* for pitop; may be NULL */
	/* One command, which ends in `hold`; to be attached to, `wait`s first. */
	const char *target;
	void (*check)(struct csv functions);
};

void scene_play(struct scene scene);

/* Skips the test unless this user, and an ordinary one, may make namespaces and mount in them. */
void require_namespaces(void);

/* For a step `sh`, under WAY_COMMAND: what happens between these reaches pitop late. */
#define STOP_PITOP "sh ../stop"
#define CONTINUE_PITOP "kill -CONT $(cat pitop.pid)"

/* The recording of the scene that is being checked, with a filter for the twins' threads. */
const char *scene_recording(void);

/* 0 for a function that has no row. */
double samples_of(struct csv functions, const char *function);

/* The function has about that many milliseconds, and whole stacks. */
void assert_worked(struct csv functions, const char *function, double milliseconds);

/* alpha_work has its 60 ms, and omega_work nothing. */
void check_alpha_alone(struct csv functions);

/* alpha_work has 60 ms, and omega_work 30. */
void check_both(struct csv functions);
