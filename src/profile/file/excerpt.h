/* The end of a run as a recording of its own, whose time starts where the excerpt does. */
#pragma once

#include "profile/file/writer.h"

/*
 * Writes the batch without what happened before `from`. Every batch of the run must pass through
 * here, in order, since later samples use what earlier batches defined.
 */
struct error *excerpt_add(struct recording_writer *writer, const struct batch *batch,
			  uint64_t from);
