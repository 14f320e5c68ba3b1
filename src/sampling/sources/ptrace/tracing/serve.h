/* The life of the tracing process, which is a fork of pitop. */
#pragma once

#include "sampling/sources/ptrace/protocol.h"
#include "sampling/target.h"

/* Obeys orders until the socket closes. With no target it follows nothing, and only answers. */
void tracing_serve(struct tracer_link *link, const struct target *target);
