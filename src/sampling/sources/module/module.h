/* The operations of the back end that collects through the kernel module. */
#pragma once

#include "sampling/counter.h"
#include "sampling/input_meter.h"
#include "sampling/meters.h"

struct error *module_check(void);

struct error *module_samples_open(const struct target *target, const struct sample_request *request,
				  struct source **source);
struct error *module_capturing_open(const struct target *target,
				    const struct sample_request *request, struct source **source);

struct error *module_counter_open(struct counter *counter, const struct trace_point *point,
				  const struct target *target);

struct error *module_calls_open(const char *root, const struct target *target,
				struct call_meter **meter);
struct error *module_handlers_open(const char *root, struct handler_meter **meter);

struct error *module_input_open(const char *root, struct input_meter **meter);
