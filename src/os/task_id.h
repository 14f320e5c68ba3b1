/* A thread as the kernel numbers it: its process, and itself. */
#pragma once

#include "base/vector.h"

struct task_id {
	uint32_t pid, tid;
};

typedef VECTOR(struct task_id) task_vector;
