/* Tasks and samples from perf_event_open, as a back end's operations. */
#pragma once

#include "sampling/source.h"

struct error *perf_tasks_open(const struct target *target, struct source **source);
struct error *perf_samples_open(const struct target *target, const struct sample_request *asked,
				struct source **source);
struct error *perf_capturing_open(const struct target *target, const struct sample_request *asked,
				  struct source **source);
