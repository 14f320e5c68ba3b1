/* Turns the kernel's records of tasks and mappings into events. */
#pragma once

#include "import/perf_data/fields.h"
#include "sampling/event.h"

/*
 * The pid of a mapping in the kernel. Its path is PERF_DATA_KERNEL and then the name of the symbol
 * whose address is its file offset; or a module's path or [name]; or the name of generated code.
 */
#define PERF_DATA_KERNEL_PID TASK_RELEASED

bool perf_data_is_sideband(uint32_t type);

struct error *perf_data_convert_sideband(const struct perf_data_description *description,
					 const struct perf_data_fields *fields,
					 struct event_sink *sink);
