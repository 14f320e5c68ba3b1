/* For tests of the samplers that stand on perf events. */
#pragma once

#include "support/report.h"

/* What tests/programs/exact.c does. */
#define EXACT_CALLS 20000
#define EXACT_PAGES 25600

#define WITH_PAGE_FAULTS "--enable pec --set pec.perfcounter1=page-faults "

/* Whether this user may read the fields of tracepoints. The second skips the test if not. */
bool has_tracepoints(void);
void require_tracepoints(void);

/* Starts `exact wait`, and waits until it is ready for SIGUSR1. */
struct job start_exact(void);
