/* The back end that samples with perf_event_open. */
#pragma once

#include "sampling/source.h"

extern const struct backend perf_backend;
